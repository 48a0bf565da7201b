"""Secrets that are known by their place: in a command, an address, a header, or a file of a known form."""

import re
from collections.abc import Iterator

from agentmem_cli.workspace.secret_detection.rules import BARE, QUOTED, VALUE, Rule, Secret, apply
from agentmem_cli.workspace.secret_detection.values import is_code, is_literal, is_password_like, is_random

_SAME_COMMAND = r"(?:[^\n|;&]|\\\n){0,300}?"  # which a backslash continues on the next line


def _is_argument(value: str) -> bool:
    return len(value) >= 4 and is_literal(value) and not is_code(value) and not value.startswith("-")


def _is_mixed(value: str) -> bool:
    return is_password_like(value) and not value.islower() and " " not in value


def _option(programs: str, flag: str) -> Rule:
    """For programs that take a password after `flag`. Both are patterns, and `programs` holds only `|` and spaces."""
    pattern = rf"\b(?:{programs})\b{_SAME_COMMAND}\s{flag}{VALUE}"
    return Rule("password", tuple(programs.split("|")), pattern, _is_argument)


_RULES = (
    _option("mysql|mysqldump|mysqladmin|mariadb|7z|7za|rar|unrar", "-p"),
    Rule("password", ("sshpass",), rf"\bsshpass +-p *{VALUE}", _is_argument),
    _option("login|mongo|mongosh|mongodump|mongorestore|cqlsh|cypher-shell|rabbitmqadmin|ssh-keygen", "-p[ =]"),
    _option("sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_pub|mosquitto_sub|ssh-keygen|security import", "-P +"),
    _option("ssh-keygen", "-N +"),
    _option("redis-cli|valkey-cli", "-a +"),
    _option("ldapsearch|ldapadd|ldapmodify|ldapwhoami|ldappasswd|add-generic-password", "-w +"),
    _option("snmpwalk|snmpget", "-[cAX] +"),
    _option("openssl", "(?:-k +|-pass(?:in|out|word)? +pass:)"),
    _option("curl|http|https|xh", r"""(?:-[uUa] *|--(?:proxy-)?user[ =]|--auth[ =])["']?[^\s:]{0,100}+:"""),
    _option("smbclient|rpcclient", r"""-U *["']?[^\s%]{1,100}+%"""),
    _option("lftp", r"-u +[^\s,]{1,100}+,"),
    _option("htpasswd", r"-\w{0,3}b\w{0,3} +(?:\S++ +)?(?=\S++ +\S++ *(?:[\n`|>]|\Z))\S++ +"),
    _option("rabbitmqctl", r"(?:add_user|change_password) +\S++ +"),
    _option("secret set|secrets set|put-parameter|secretsmanager", "(?:-b|--body|--value|--secret-string)[ =]"),
    Rule("password", ("/user:",), rf"(?i)\bnet use\b{_SAME_COMMAND}/user:\S++ +(?!/){VALUE}", _is_argument),
    Rule("password", ("securestring",), rf"(?i)ConvertTo-SecureString +(?:-String +)?{QUOTED}", _is_argument),
    Rule("password", ("sqlplus",), r"\bsqlplus +\w++/([^\s@]{1,100}+)", _is_argument),
    Rule("token", ("vault ", "authtoken"), rf"(?:vault (?:login|operator unseal)|authtoken) +{VALUE}", is_random),
    Rule("password", ("chpasswd",), r"""\b(?:echo|printf) +["']?\w++:([^\s"']{1,200}+)["']? *\|.{0,9}chpasswd"""),
    Rule(
        "password",
        ("stdin", "sudo -s", "--with-token", "secret", "kinit", "--passphrase-fd"),
        rf"\b(?:echo|printf) +(?:-n +|'%s' +)?{VALUE} *\|{_SAME_COMMAND}"
        r"(?:--password-stdin|passwd --stdin|sudo -S|--with-token|secrets? (?:create|set|put)|kinit|--passphrase-fd)",
        _is_argument,
    ),
    # SQL, Redis, .netrc and .pgpass
    Rule("password", ("identified",), rf"(?i)\bidentified (?:with \w++ )?by +{QUOTED}", _is_argument),
    Rule("password", ("identified",), rf"\bIDENTIFIED BY +{BARE}", is_password_like),
    Rule("password", ("password",), r"(?:PASSWORD|(?:with|encrypted|login) password) +'([^'\n]{1,200})'", _is_argument),
    Rule("password", ("requirepass", "masterauth"), rf"(?:requirepass|masterauth) +{VALUE}", is_password_like),
    Rule("password", ("auth ",), rf"(?m)(?:^|> )AUTH +(?:\w++ +)?{VALUE}", is_password_like),
    Rule("password", ("login",), rf"\bmachine \S++\s++login \S++\s++password +{VALUE}", _is_argument),
    Rule("password", (":543", ":643", ":*:"), rf"[\w*]:(?:[56]43\d|\*):[\w*-]++:[\w*-]++:{BARE}", _is_argument),
    # A user and a password side by side in a call.
    Rule(
        "password",
        ("auth", "login", "credential"),
        rf"""(?i)(?:auth|login|credentials?) ?=? ?\(\s*+["'][^"'\n]{{0,100}}+["'],\s*+{QUOTED}\s*+\)""",
        is_password_like,
    ),
    Rule("password", ("connect",), rf"""(?i)connect(?:ion)?\([^\n()]{{1,200}}["'], *{QUOTED}[,)]""", _is_mixed),
    # Headers
    Rule(
        "authorization",
        ("authorization",),
        r"(?i:authorization\W{1,6}(?:bearer|basic|token|apikey|api-key|bot|ssws|key)) ++([\w.~+/=:|-]{8,}+)",
        lambda value: is_literal(value) and not re.fullmatch(r"[a-z_.-]++|[A-Z_]++", value),
    ),
    Rule("authorization", ("bearer ",), r"\b(?i:bearer) ++([\w.~+/=|-]{16,}+)", is_password_like),
    # Addresses. A password may hold `/` or `@`, so it runs to the last `@` before the host.
    Rule("token", ("://",), r"://([\w-]{20,300}+):?(?:x-oauth-basic)?@", is_random),
    Rule("password", ("@tcp(",), r"\w:([^\s:]{1,100}?)@tcp\(", _is_argument),
    Rule("password", ("jdbc:oracle",), r"jdbc:oracle:\w++:\w++/([^\s@]{1,100}+)@", _is_argument),
)
_URL_PASSWORD = r"""://([^\s:/@"'`]{0,200}+):(?!\d{1,5}(?:[/?#,)\]]|\\n))([^\s"`]{1,300})@(?=[\w\[$<{/])"""


def find(text: str) -> Iterator[Secret]:
    yield from apply(_RULES, text)
    if "://" in text and "@" in text:
        yield from _url_passwords(text)


def _url_passwords(text: str) -> Iterator[Secret]:
    for url in re.finditer(_URL_PASSWORD, text):
        user, password = url.groups()
        if "://" in password:  # Two addresses with no space between them.
            password = password.partition("@")[0]
        # The slash keeps `Ab3/kLm.x` from being taken for a path.
        if password != user and is_literal(password.replace("/", "").replace(".", "")):
            yield Secret("password", url.start(2), url.start(2) + len(password))
