import subprocess


def git(repo, *args):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", "-C", repo, *settings, *args], text=True).strip()


def make_repo(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    (folder / "README.md").write_text("# Shop\n\nA web shop for bicycle parts.\n")
    (folder / "pyproject.toml").write_text('[project]\nname = "shop"\n')
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Open the shop")
    return folder.resolve()
