"""Secrets that are known by their own form, wherever they stand.

The table is our own because a hook cannot wait for a library's: docs/security.md has the figures.
"""

import re
from collections.abc import Iterator

from agentmem_cli.workspace.secret_detection.rules import Rule, Secret, apply
from agentmem_cli.workspace.secret_detection.values import is_random

# What a vendor puts before the random part, by the kind that is shown in its place.
_PREFIXES = {
    "github-token": ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    "gitlab-token": ("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-", "GR1348941"),
    "slack-token": ("xoxa-", "xoxb-", "xoxc-", "xoxd-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-"),
    "stripe-key": ("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"),
    "google-key": ("AIza", "GOCSPX-", "ya29.", "1//0"),
    "package-token": ("npm_", "pypi-Ag", "hf_", "rubygems_", "dckr_pat_", "AKCp", "oy2"),
    "private-key": ("AGE-SECRET-KEY-", "LS0tLS1CRUdJTi"),  # the second is `-----BEGIN` in base64
    "api-key": (
        *("sk-", "sk_", "gsk_", "xai-", "pplx-", "r8_", "nvapi-", "lsv2_", "pcsk_", "tvly-"),  # model providers
        *("dop_v1_", "doo_v1_", "dapi", "hvs.", "hvb.", "dp.st.", "dp.pt.", "tskey-", "pul-", "nfp_", "fm2_"),  # hosts
        *("sbp_", "sb_secret_", "pscale_tkn_", "pscale_pw_", "npg_", "AVNS_", "ops_ey"),  # data stores
        *("SG.", "key-", "re_", "xkeysib-", "shpat_", "shpss_", "shpca_", "sq0atp-", "sq0csp-"),  # mail and shops
        *("glsa_", "glc_", "NRAK-", "sntrys_", "sntryu_", "sqp_", "squ_", "phx_", "bkua_", "CCIPAT_"),  # monitoring, CI
        *("lin_api_", "ntn_", "secret_", "figd_", "ATATT", "ATBB", "PMAK-"),  # office tools
    ),
}
_KIND_OF_PREFIX = {prefix: kind for kind, prefixes in _PREFIXES.items() for prefix in prefixes}
_RECORD_ID = r"(?:toolu|srvtoolu|msg|req|call|resp|chatcmpl|sha\d+|price|prod|cus|sub|pi|evt|pk)[_-]"

_RULES = (
    Rule(
        "private-key",
        ("private key",),
        r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)",
    ),
    Rule("private-key", ("private-lines:",), r"Private-Lines: \d++\s++((?:[A-Za-z0-9+/=]{20,}+\s*+)++)"),
    Rule("aws-key", ("akia", "asia"), r"(?<![\w-])(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    Rule("jwt", ("eyj",), r"(?<![A-Za-z0-9_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+"),
    Rule("slack-webhook", ("hooks.slack.com",), r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    Rule("webhook", ("/api/webhooks/",), r"/api/webhooks/\d++/([\w-]{20,})"),
    Rule("webhook", ("webhook.office.com",), r"webhook\.office\.com/webhookb2/([\w@/-]{20,})"),
    Rule("bot-token", (":aa",), r"(?<!\d)\d{8,10}:AA[\w-]{30,}"),
    Rule("api-key", ("-us",), r"\b[0-9a-f]{32}-us\d\d?\b"),
    Rule("api-key", (".atlasv1.",), r"\b\w{14}\.atlasv1\.[\w-]{40,}"),
    Rule("api-key", ("8q~", "7q~"), r"[\w~.-]{3}[78]Q~[\w~.-]{30,}"),
    Rule(
        "password-hash",
        ("$2", "$5$", "$6$", "$y$", "$argon2", "$apr1$"),
        r"\$(?:2[aby]|[56y]|apr1|argon2id?)\$[\w$=,./+]{20,}",
    ),
)


def find(text: str) -> Iterator[Secret]:
    yield from apply(_RULES, text)
    for prefix in _KIND_OF_PREFIX:
        if prefix in text:
            yield from _starting_with(prefix, text)


def _starting_with(prefix: str, text: str) -> Iterator[Secret]:
    pattern = rf"(?a)(?:(?<=\\n)|(?<![\w-])){re.escape(prefix)}((?:[\w+-]|[./](?=[\w+-]{{8}})){{12,}}+=*+)"
    for token in re.finditer(pattern, text):
        # Short prefixes also begin ordinary names, such as `re_compile_all_patterns`.
        if is_random(token[1]):
            yield Secret(_KIND_OF_PREFIX[prefix], *token.span())


def find_unlabelled(text: str) -> Iterator[Secret]:
    """Long random strings that nothing calls a secret. Hashes and UUIDs, which have one letter case, are not."""
    for word in re.finditer(r"(?a)[\w+/-]{20,}+=*+", text):
        is_mixed = all(re.search(characters, word[0]) for characters in ("[a-z]", "[A-Z]", "[0-9]"))
        before = text[max(0, word.start() - 10) : word.start()]
        is_id_or_data = re.search(r"(?i)(?:\.|base64,|id\W{1,6})\Z", before) or re.match(_RECORD_ID, word[0])
        has_long_run = re.search(r"[A-Za-z0-9]{14}", word[0])
        if is_mixed and has_long_run and is_random(word[0]) and not is_id_or_data:
            yield Secret("random-string", *word.span())
