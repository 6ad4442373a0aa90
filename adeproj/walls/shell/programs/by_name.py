"""What is known of programs by name. The patterns are those of `Call.says`."""

from adeproj.walls.shell.reading import Rule

ALWAYS: dict[Rule, str] = {
    "send": r"mail|mailx|sendmail|s-nail|mutt|neomutt|msmtp|ssmtp|swaks|sendemail|apprise|ngrok|telegram-send",
    "publish": r"semantic-release|release-it|np|gh-pages|clean-publish",
    "deploy": r"surge|kubeadm",
    "drop-data": r"dropdb|dropuser|pg_dropcluster|pg_resetwal",
    "credentials": r"passwd|chpasswd|gpasswd|smbpasswd|visudo",
    "system": r"reboot|shutdown|halt|poweroff|mkfs(\..*)?|mkswap|wipefs|swapo(n|ff)|umount|(user|group)(add|del|mod)|"
    r"(add|del)user|chsh|modprobe|insmod|rmmod|killall|pkill|setenforce|update-alternatives|add-apt-repository|at",
}

_SYSTEM_PACKAGES = r"install|reinstall|remove|uninstall|purge|autoremove|(dist-|full-)?upgrade|add|del|erase"
HELD: dict[str, dict[Rule, str]] = {
    "npm|pnpm|yarn|bun": {
        "publish": r"(npm |workspaces? .*\s)?(publish|unpublish|deprecate|dist-tag (add|rm))",
        "credentials": r"(npm )?(login|logout|adduser|token (create|revoke)|owner (add|rm)|access (set|grant|revoke))|"
        r"config set \S*(_auth|[tT]oken|password)\S*",
    },
    "uv|poetry|hatch|flit|pdm|rye|maturin|lerna|changeset|vsce|ovsx|jsr|deno": {"publish": r"(un)?publish"},
    "twine|cabal|stack|conan|anaconda|hf|huggingface-cli": {"publish": r"upload\S*"},
    "hub": {"foreign-repository": r"push|pull-request|fork|merge|delete|create|(issue|release|gist) create"},
    "cargo": {"publish": r"publish|yank|release", "credentials": r"login|owner --(add|remove)"},
    "gem|nuget|pod|mix|dart|flutter": {"publish": r"(trunk |pub )?(push|yank|(hex\.)?publish)"},
    "dotnet": {"publish": r"nuget (push|delete)", "drop-data": r"ef database drop"},
    "setup.py": {"publish": r"(.*\s)?(upload|register)"},
    "mvn|mvnw": {"publish": r"(.*\s)?(deploy(:\S+)?|release:\S+)"},
    "goreleaser": {"publish": r"(?!.*--snapshot)release"},
    "mkdocs": {"publish": r"gh-deploy"},
    "docker|podman|docker-compose|buildah|nerdctl": {
        "publish": r"(image |compose |manifest )?push|(buildx )?(build|bake) .*--push",
        "drop-data": r"volume (rm|remove|prune)|system (prune|reset)|(compose )?(down|rm) (-\w*v\w*|--volumes)",
        "deploy": r"stack (deploy|rm)|service (create|update|rm|scale)",
        "credentials": r"login|logout|secret (create|rm)",
    },
    "kubectl|oc": {
        "drop-data": r"delete",
        "credentials": r"create (secret|token)",
        "deploy": r"apply|create|replace|patch|edit|scale|autoscale|set|run|expose|drain|(un)?cordon|taint|label|"
        r"annotate|cp|rollout (restart|undo|pause|resume)",
    },
    "helm|helmfile": {"deploy": r"install|upgrade|rollback|uninstall|delete|apply|sync|destroy", "publish": r"push"},
    "terraform|tofu|terragrunt|pulumi|cdk|cdktf|sam|serverless|sls|sst|skaffold": {
        "drop-data": r"(run-all )?destroy|remove|delete|(state|stack|workspace) (rm|delete)",
        "deploy": r"(run-all )?apply|up|update|deploy|run|import|taint|force-unlock|state (mv|push)|bootstrap",
    },
    "ansible|ansible-playbook": {"deploy": r"(?!.*(--check|--syntax-check|--list-\S+|-m ping)).*"},
    "cap|fab|kamal|dep|mina|eb|fastlane|eas": {"deploy": r"(\S+ )?((re)?deploy\S*|rollback|release|submit|beta)"},
    "gsutil|s3cmd|rclone|mc": {
        "drop-data": r"rm|rb|del|delete|purge",
        "send": r"(cp|mv|put|copy|move|r?sync|mirror) .*\s[\w-]+:\S*$",
    },
    "manage.py|django-admin|django": {
        "drop-data": r"flush|reset_db|reset_schema|migrate \S+ zero",
        "credentials": r"changepassword",
        "send": r"sendtestemail",
    },
    "prisma": {"drop-data": r"migrate reset|db push .*--(force-reset|accept-data-loss)", "deploy": r"migrate deploy"},
    "artisan": {"drop-data": r"migrate:(fresh|reset|refresh)|db:wipe", "credentials": r"key:generate"},
    "alembic|flask|flyway|liquibase|dbmate|sqlx|diesel|sequelize(-cli)?|typeorm|knex|mysqladmin": {
        "drop-data": r"(db |database )?(downgrade base|clean|drop(-?[aA]ll)?|reset|(db|schema):drop)",
        "credentials": r"password",
    },
    "pg_restore|mongorestore": {"drop-data": r"(.*\s)?(--clean|-c|--drop)"},
    "(redis|valkey|keydb)-cli": {
        "drop-data": r"(?i:flushall|flushdb|del|unlink)",
        "credentials": r"(?i:acl (set|del)user|config set requirepass)",
    },
    "kafka-topics(.sh)?|rabbitmqctl|celery|etcdctl": {"drop-data": r"--delete|purge\S*|delete_\S+|reset|del"},
    "cast|solana|bitcoin-cli|lncli": {"pay": r"send\w*|transfer|payinvoice"},
    "vault|op|doppler|pass": {
        "credentials": r"(\S+ )?(put|patch|write|delete|destroy|revoke|rotate\S*|rekey|create|edit|set|insert|rm)"
    },
    "gpg": {"credentials": r"--(delete-\S+|gen-revoke|send-keys|passwd)"},
    "certbot": {"credentials": r"certonly|renew|revoke|delete|run"},
    "twilio|slack": {"send": r"\S*:create|(\S+ )?send"},
    "apt|apt-get|aptitude|dnf|yum|zypper|apk|snap|brew|port": {"system": _SYSTEM_PACKAGES},
    "dpkg|rpm|pacman": {"system": r"-[irPUeR]\w*|-S[yu]*|--(install|remove|purge)"},
    "systemctl|launchctl|service|supervisorctl": {
        "system": r"(\S+ )?((re)?start|stop|(daemon-)?reload|enable|disable|mask|kill|(un)?load|reboot|poweroff)"
    },
    "sudo|doas": {"system": r".*\s(un)?install"},
    "ip6?tables|nft|ufw|firewall-cmd|fdisk|parted|mount": {"system": r"(?!.*(?<!\S)(-\w*[LSl]|list|status))\S+"},
    "sysctl|ip": {"system": r"-w|\S+=\S*|\S+ (add|del|set|flush)"},
    "kill": {"system": r"\S+ -1$"},
}

# These reach a live account, so they are held unless their command says that it only reads or stays local.
CLOUDS = (
    r"aws|gcloud|az|bq|doctl|hcloud|linode-cli|heroku|fly|flyctl|vercel|netlify|ntl|wrangler|firebase|supabase|"
    r"railway|render|amplify|eksctl|argocd|flux|stripe|paypal|braintree"
)
CLOUD_READS = (
    r"(\S*[-:])?(get|list|ls|describe|show|status|info|logs?|tail|history|whoami|version|help|search|head|lookup|"
    r"retrieve|view|inspect|validate|check|wait|scan|filter|diff|lint|types|doctor|download)([-:]\S*)?"
)
CLOUD_VERBS = (
    r"(\S*:)?(create|delete|destroy|deploy|update|put|set|unset|add|remove|rm|rb|cp|mv|sync|reset|restart|rollback|"
    r"scale)([-:]\S*)?"
)
CLOUD_LOCAL = r"dev|build|init|serve|link|pull|listen|open|completion|emulators:\S+|gen|start|stop|ps|releases|apps"
CLOUD_RULES: dict[Rule, str] = {
    "credentials": r"secrets?\w*|iam|auth|login|configure|config:\w+|keys?|password|tokens?|kms|keyvault",
    "drop-data": r"rm|rb|delete|destroy|terminate|purge|reset|drop",
    "send": r"ses(v2)?|sns|sqs",
}

DATABASE_CLIENTS = (
    r"psql|pgcli|mysql|mariadb|sqlite3?|duckdb|mongo(sh)?|sqlcmd|cqlsh|clickhouse(-client)?|cockroach|cypher-shell|"
    r"snowsql|usql|bq"
)
# The first kind takes any number of targets. The second takes one, perhaps after "run".
TASK_RUNNERS = r"g?make|just|task|rake|gradlew?|invoke|inv|tox|nox|sbt|poe"
SCRIPT_RUNNERS = r"npm|pnpm|yarn|bun|deno|go|composer|turbo|nx|mix|rails|mise"
# Tools whose first operand is a file or a pattern, which may well be called "deploy".
TAKES_NAMES = (
    r"[ef]?grep|rg|ag|ack|fd|find|ls|tree|cat|bat|less|head|tail|wc|du|stat|file|echo|printf|man|which|type|test|"
    r"mkdir|rmdir|touch|rm|cp|mv|ln|diff|sed|awk|jq|tar|zip|pytest|jest|vitest|mocha|mypy|black|eslint|prettier|"
    r"shellcheck|pgrep|id|basename|dirname|realpath|unittest|venv|virtualenv|dotnet|code|vim?|nano|open"
)

# Of the names of scripts and targets, split into words.
NAMES: dict[Rule, str] = {
    "deploy": r"\b((re|un)?deploy|rollout|ship|promote|go live)\b|"
    r"\b(push|upload|sync)\b.*\b(prod(uction)?|staging)\b",
    "publish": r"\b(un)?publish\b|^((do|cut|make|create|npm|semantic) )?release( (patch|minor|major|prod\w*|it))?$|"
    r"^(upload|push)( (images?|docker|pypi))?$|\b(docker|image|pypi) (push|upload)\b",
    "drop-data": r"\b(db|database|data|tables?|ecto|schema)\b.*\b(drop|reset|wipe|purge|flush|nuke|truncate)\b|"
    r"\b(drop|reset|wipe|purge|flush|nuke|truncate|delete)\b.*\b(db|database|data|tables?|users|prod\w*)\b|^destroy\b",
    "credentials": r"\b(rotate|revoke)\b.*\b(keys?|secrets?|tokens?|credentials?|creds|passwords?|certs?)\b",
    "send": r"^(send|notify)\b.*\b(e?mails?|newsletters?|sms|invoices?|invites?|customers|users|slack)\b",
    "pay": r"^(pay|payout|charge|refund)\b",
}
HARMLESS_NAMES = (
    r"\b(tests?|spec|check|lint|verify|validate|dry|plan|local|help|status|notes)\b|^(build|prepare|pre|gen\w*)\b"
)
