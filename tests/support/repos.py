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


def make_remote(folder):
    git(folder.parent, "init", "-q", "--bare", "-b", "main", folder.name)
    return folder.resolve()


def branches(remote):
    return dict(line.split() for line in git(remote, "branch", "--format=%(refname:short) %(objectname)").splitlines())


def commit_files(folder, files, message="Add files"):
    """Each is given as text or as bytes, and None deletes it. Returns the commit."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            (folder / name).unlink()
        else:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    git(folder, "add", ".")
    git(folder, "commit", "--allow-empty", "-qm", message)
    return git(folder, "rev-parse", "HEAD")
