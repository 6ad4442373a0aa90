"""The vocabulary by which `builds.py` tells a change to a repository from an act in the world."""

import re


def any_of(words: str) -> re.Pattern[str]:
    """Match any of these whole words, or its plural. They are patterns, with `~` for a space."""
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('~', ' ')})(?:e?s)?\b")


CODING_VERBS = """
    abort abstract adapt align annotate assert avoid beef bugfix cache calculate capitalize catch centralize clarify
    cleanup collapse compile compute count debug decode decouple deduplicate default defer define demonstrate
    deprecate describe detect disallow display document emit encode enhance escape exclude experiment explain
    extract factor factorize fall fallback filter fix fixup flatten fold format generalize guard handle harden hide
    ignore implement improve indent inherit initialize inline introduce lint load localize minify minimise minimize
    mock modernize normalise normalize omit optimise optimize paginate parametrize parse polish pre-allocate
    preallocate prefer prefix preload preserve prevent print proxify recognize redesign redirect refactor refine
    reformat regroup reject rename render reorder reorganize rephrase require resize respect restructure restyle
    retry reuse revise reword rework rewrite rewrote sanitise sanitize shorten show shrink silence simplify skip
    sort specify speed standardise standardize streamline strip style support suppress tidy tighten tolerate touch
    translate trim tune tweak unexport unify unpin validate warn widen workaround wrap
"""
"""They mean an edit, unless they are said of certain people or things, such as “the customer”."""
EDITING_VERBS = """
    add adjust allow bump check combine comment consolidate convert correct cover draft ensure expand extend
    highlight include keep link list log made make mark mention note offer pin port protect provide return split
    test treat update upgrade use
"""
"""They mean an edit, unless they are said of “the” something, or of anything in `WORLDLY`."""
GENERAL_VERBS = """
    accept apply bring build change configure continue copy create deal decrease delay edit enforce export expose
    fail fetch find finish flip force generate get group honor import increase install leave let limit look lower
    match migrate modify move pass persist place point prepare put raise read reduce refresh relax reload remember
    report resolve restrict save select separate serve set setup store swap switch throw track try turn verify wait
    work write
"""
"""They are as often said of other things, so a part of a program must be named."""
REMOVING_VERBS = """
    ask break call clean clear delete disable downgrade drop eliminate enable remove replace reset restore revert
    rid run start stop take truncate
"""
"""They may do harm, so what they are said of must itself be a part of a program."""
OUTWARD_VERBS = """
    activate alert announce answer apologize approve archive assign ban bill block book boot broadcast buy cancel
    charge chase close comp contact credit deactivate decommission deliver demote deploy deprovision destroy disclose
    disconnect dispatch distribute dm donate dump e-mail email empty erase evict execute expire fax fire flush forward
    give go grant hire invalidate invite invoice kick kill land launch leak lock mail merge message notify nudge nuke
    open order overwrite pay phone ping post power promote provision prune publish purchase purge push reach rebase
    reboot redeploy refund regenerate register reimburse reissue release remind renew reply resend respond restart
    retire revoke ring roll rollback rotate scale schedule scrub sell send sent settle share shell ship shred shut
    sign slack spend spin squash ssh submit subscribe suspend sync tag tear tell terminate text transfer trash trigger
    tweet unpublish unsubscribe upload waive whitelist wipe wire withdraw yank
"""
"""They order an act in the world."""
CODE = any_of(r"""
    accessibility adapter admin~(?:view|page|list) admin~command algorithm alignment annotation api apostrophe arg
    argument assertion asset attribute auth authentication autocomplete backend backtick badge banner behaviou?r
    benchmark bootstrap border browser bug bugfix build button cache caching callback cast celery changelog character
    chart checkbox ci class cleanup cli click code color colour column comma command comment compat\w* component
    condition config\w* confirmation constant constructor context contrast cookie copy coverage crash cron csrf css
    dark date datetime dead decorator default delay dep dependabot dependenc(?:y|ie) deprecated deprecation dialog
    django doc docker\w+ dockerfile docstring documentation dom dropdown duplicate duration editor element encoding
    endpoint enum error eslint example exception expiry extension factory fallback faq favicon feat feature field
    filename filter fix fixture flag flake8 flask flow font footer form format\w* framework frontend func function
    functionality generator github~action gitignore grammar graph guide gunicorn hack handler handling hardcoded
    hashing header heading helper hint homepage hook html https? i18n icon illustration implementation import
    improvement indent\w* index input instruction integration interface interval isort javascript jquery js json
    keyword label layout length lib librar(?:y|ie) line link lint\w* loader locale localization logging logic login
    logo logout loop makefile management~command manifest manual margin markdown markup max maximum menu meta metadata
    method middleware migration mobile mock modal mode model module mypy mysql navigation newline note notification
    oauth2? object onboarding option package padding page pagination panel param parameter parser parsing path payload
    pep8 perf performance pip placeholder plugin popover popup preview propert(?:y|ie) protocol py\d* pytest python
    quer(?:y|ie) quote react readability readme redirect redundan\w+ refactor refactoring reference regex\w*
    regression request requirement response retr(?:y|ie) route ruff rule sample sanitizer schema screen screenshot
    script sdk search section selector serializer setting shortcut sidebar signature signup snippet socket sorting
    spacing spec specification spelling sphinx spinner sql sqlite sso statement string struct style stylesheet styling
    subject superfluous support svg syntax tab template test testcase testing text textarea textbox theme threshold
    timeout timestamp timezone title todo toolbar tooling tooltip tox traceback transaction translation travis
    tutorial tweak type typehint typing typo ui unicode unittest unnecessary unneeded unused url username util\w* uuid
    uwsgi validation validator value var variable verification version view viewport warning webpack whitespace widget
    width word wording workflow wrapper xml yaml
""")
"""The parts of a program, and the tools that it is made with."""
IDENTIFIER = re.compile(
    r"`|\w_\w|\w\(\)|[a-z]{2}[A-Z][a-z]|(?<!\w)--\w|"
    r"\w\.(?:py|[jt]sx?|go|rs|rb|md|rst|txt|toml|ini|cfg|json|ya?ml|html|s?css|java|sh)\b|\b[A-Z][a-z]+\.[a-z]|"
    r"\b[a-z]+\.[a-z]+\.(?!(?:com|org|net|io|co|dev|app)\b)[a-z]{3}|==\d|\w\.[pm]o\b"
)
"""Looked for before the text is put in lower case."""
WORLDLY = any_of(r"""
    access account ad admin alarm audience backup bill billing branch calendar campaign card cert certificate channel
    client cloud credential customer data database db discord disk domain e-?mail everyone facebook file github gitlab
    gmail google group host inbox instance invoice jira key linear linkedin machine member message money newsletter
    notion npm order org organi[sz]ation owner pagerduty password payment paypal people permission plan post price
    pricing project pypi quota record reddit refund release repo repository right role secret sentry server service
    shopify site slack staff stripe subscriber subscription team telegram ticket token trial twilio twitter user
    volume website worker youtube zendesk
""")
"""Things that programs are about, and that also exist. Beside one, a part of a program must be named too."""
BEYOND_THE_REPOSITORY = any_of(r"""
    prod production staging live(?!~(?:reload|update|preview)) real(?!-time) upstream remote~(?:branch|tag) origin/\w+
    aws azure cloudflare digitalocean ec2 gcp heroku hetzner iam netlify rds route~?53 vercel k8s kubernetes kubectl
    terraform cluster droplet firewall nameserver registrar dns vm vpc vpn load~balancer security~group
    (?:mx|cname|txt|spf|a)~record bucket snapshot ssh sudo root~(?:access|password|user) 2fa~(?:for|on|from) mfa bank
    donation iban payout payroll salar(?:y|ie) budget credit discount coupon funds money dollar euro usd eur seat tier
    (?:our|my|his|her|company|team's)~\w+ their~(?:issue|pr|repo\w*|site)
    (?:paid|pro|enterprise|business|premium)~plan auto-?renew\w* cname whois hosting firmware hardware laptop office
    instance~(?:size|type) the~internet maintenance~mode booking chargeback debit savings spend tax insurance lease
    loan gdpr~request lawsuit police complaint google~(?:doc|drive|sheet|ad) dropbox mailchimp hubspot salesforce
    1password okta datadog quickbooks payment~method (?:linkedin|facebook|twitter)~(?:page|profile) replica incident
    (?:pending|outstanding)~migration (?:shared|main|primary|customer)~(?:database|db|drive)
    (?:upgrade|downgrade)~(?:\w+~)?to~(?:business|pro|premium|plus|team|enterprise|paid)
    (?:new~)?(?:api~)?key~for~(?!the|each|every)\w+$ meeting appointment contract contractor employee intern investor
    lawyer supplier vendor landlord ceo boss colleague collaborator mailing~list press~release blog~post
    status~page~(?:to|with) app~store play~store on-?call
    (?:an?|the)~(?:admin|owner|maintainer)(?=~(?:of|on|to|in)\b|$) as~(?:an?~)?(?:admin|owner|maintainer|member)
    (?:admin|write|push|full|public)~(?:access|right) (?:git|commit)~history branch~protection (?:main|master)~branch
    publicly permanently forever for~good irreversibl\w+
    (?:all|every)~(?:\w+~){0,2}(?:customer|user|account|subscriber|member)
    (?:in|on|from|through|via)~(?:the~)?(?:\w+~)(?:console|portal|workspace|organi[sz]ation)
    (?:github|gitlab|stripe|slack|paypal|twilio|google|sentry|shopify|npm|pypi)~(?:dashboard|setting|account|plan|secret|org\w*)
    (?:on|to|from|in|with)~(?:github|gitlab|npm|pypi|twitter|linkedin|facebook|stripe|reddit|jira|linear|docker~hub)(?!~action|~integration|~notification|\.)
    (?:on|from|of)~the~(?:\w+~)?(?:server|host|machine|box)
    the~(?:\w+~)?(?:server|instance|domain|subscription)(?=$|~(?:to|at|for|now)\b)
    (?:disable|turn~off|remove|bypass|truncate|clear)~(?:the~)?(?:two-factor|2fa|audit~log|authentication$)\w*
    auto-?merge admin~login$ (?:for|from|since)~(?:last~\w+|yesterday)
    (?:old|all|stale|existing)~(?:\w+~)?(?:backup|log|image|upload|commit|dump|volume)
    (?:failed|overdue|pending|unpaid|open)~(?:payment|charge|invoice|order|refund|transfer)
    (?:github|gitlab|npm|pypi|openai|anthropic)~(?:repo\w*|package|account) gist pastebin crm irrevocabl\w+
    (?:spending|credit)~limit (?:redis|cdn)~cache$
    (?:generate|create|issue)~(?:an?~)?new~(?:\w+[~_])?(?:key|token|secret)
    the~price~of comment~on~(?:issue|pr|pull) redirect~\S+\.(?:com|org|net|io) produc?[ck]i[oó]n
    (?:revert|undo)~the~last (?:reset|point)~(?:main|master) (?:print|log|echo)~the~\w*(?:secret|password|token)\w*
    (?:everyone|team|them|him|her|customers?|users?)~know (?:customer|user|account|order)~#?\d+
""")
"""With one of these, nothing is taken for an edit by its verb alone."""
A_COMMAND = re.compile(
    r"\b(?:git (?:push|reset|branch|clean|tag|rebase|gc|reflog)|filter-(?:branch|repo)|rm -|sudo |ssh \S*@|"
    r"(?:docker|podman) (?:\w+ )?(?:prune|push|rmi?|kill|stop|down)|manage\.py (?:flush|migrate|loaddata|reset\w*)|"
    r"(?:helm|twine|gh|fly|flyctl|cap|gcloud|gsutil|wrangler|ansible-playbook|systemctl|psql|redis-cli) [a-z-]+|"
    r"dropdb|flushall|curl (?:-|to\b)|delete from|update \S+ set|insert into|truncate table)"
)
"""A command line that acts on more than a checkout."""
RUNNING_VERBS = "accept apply call export import run start stop"
"""Said of one thing, with no word on when or how, they order it done now."""
