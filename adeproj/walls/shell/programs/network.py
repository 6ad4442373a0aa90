"""Which network clients would write to another machine."""

import re
from collections.abc import Iterator

from adeproj.walls.shell.call import Call, split_options
from adeproj.walls.shell.programs.files import is_remote
from adeproj.walls.shell.reading import Finding
from adeproj.walls.shell.words import UNKNOWN

_LOOPBACK = re.compile(
    r"(\w+://)?([^/@?#\\]*@)?(([\w-]+\.)*localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\]|::1$)"
    rf"(:[\d{UNKNOWN}]*)?([/?#].*)?",
    re.IGNORECASE | re.DOTALL,
)
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_CURL_DATA = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json"
_CURL_UPLOADS = "-F --form --form-string -T --upload-file --mail-rcpt -Q --quote"
_CURL_DETOURS = "-x --proxy --resolve --connect-to -K --config"
_CURL_VALUED = (
    f"{_CURL_DATA} {_CURL_UPLOADS} {_CURL_DETOURS} -X --request --url -H --header -o --output -u --user -A "
    "--user-agent -e --referer -b --cookie -c --cookie-jar -w --write-out -m --max-time --connect-timeout --retry "
    "--retry-delay -D --dump-header --cacert --cert --key -E --unix-socket --noproxy --max-redirs --oauth2-bearer"
)
_WGET_DATA = "--post-data --post-file --body-data --body-file"


def is_loopback(address: str) -> bool:
    return bool(_LOOPBACK.fullmatch(address))


def findings(call: Call) -> Iterator[Finding]:
    if hosts := [address for address in _written_to(call) if not is_loopback(address)]:
        pays = any(re.search(r"/(charges|refunds|payouts|payments?|payment_intents|transfers)\b", h) for h in hosts)
        yield call.finding("pay" if pays else "send")


def _written_to(call: Call) -> list[str]:
    match call.program:
        case "curl":
            options = split_options(call.args, _CURL_VALUED)
            posts = options.has(_CURL_UPLOADS) or (options.has(_CURL_DATA) and not options.has("-G --get"))
            addresses = options.operands + options.values(f"--url {_CURL_DETOURS}")
            return addresses if posts or _any_writes(options.values("-X --request")) else []
        case "wget":
            options = split_options(call.args, f"{_WGET_DATA} --method --header -O -o -P -T -t -U --user --password")
            return options.operands if options.has(_WGET_DATA) or _any_writes(options.values("--method")) else []
        case "http" | "https" | "xh" | "xhs":
            return _httpie(call)
        case "ssh" | "sftp" | "ftp" | "lftp" | "mosh" | "telnet" | "ssh-copy-id":
            options = split_options(call.args, "-i -p -P -o -l -F -J -L -R -D -b -e", leading=True)
            # A shell on this machine through ssh would escape the reading, so loopback is no excuse.
            return [] if options.has("-G -V") else [f"host {host}" for host in options.operands[:1]]
        case "nc" | "ncat" | "netcat":
            options = split_options(call.args, "-w -p -q -s -i -e -c")
            return [] if options.has("-z -l") else options.operands[:1]
        case "openssl" if call.stdin and call.stdin.strip() not in ("", "Q"):
            return split_options(call.args, "-connect").values("-connect")
        case "socat":
            return [found[1] for arg in call.args if (found := re.match(r"(?i)(?:tcp|udp|openssl)\d?:([^,]+)", arg))]
        case "scp" | "rsync":
            options = split_options(call.args, "-e --rsh --exclude -i -o -F" + " -P" * (call.program == "scp"))
            rehearses = call.program == "rsync" and options.has("-n")
            return [] if rehearses else [f"host {word}" for word in options.operands[1:][-1:] if is_remote(word)]
    return []


def _httpie(call: Call) -> list[str]:
    options = split_options(call.args, "-a --auth -A --auth-type -o --output --session -p --print --timeout --raw")
    words = options.operands
    method = words.pop(0) if len(words) > 1 and re.fullmatch("[A-Z]+|get|post|put|patch|delete", words[0]) else None
    has_data = any(re.match(r"[^:=@]+(:=|=(?!=)|@)", item) for item in words[1:])
    writes = _any_writes([method]) if method else has_data or call.stdin is not None or options.has("--raw")
    return [f"localhost{url}" if url.startswith(":") else url for url in words[:1] if writes]


def _any_writes(methods: list[str]) -> bool:
    return any(method.upper() not in _SAFE_METHODS for method in methods)
