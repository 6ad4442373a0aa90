from adeproj.cli import main

main(prog_name="ade")
