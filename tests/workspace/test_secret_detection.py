import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmem_cli.workspace.redaction import find_secrets, redact

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "q7Zt4" + "Kx9Wm2Lb8" + "Vn3Rc6Hs5Jd1Pf0Gy"
HEX = "9c4e1f7a" + "b3d20865" * 3
PASSWORDS = [
    "Walnut" + "4821",
    "walnut" + "48",
    "w4lnut!" + "Tree",
    "Walnut-" + "Tree-48",
    RANDOM[:12],
    "Walnut#" + "tree",
]

PASSWORD_SHAPES = """
the password for the staging database is @@ and it never changes
Remember that the Grafana password is: @@ for all dashboards.
I changed the root password to @@.
pw is @@
pw: @@
wifi password @@
the pass is @@ btw
use @@ as the password
@@ is the password for the replica
creds are admin / @@
credentials: admin:@@
log in with admin/@@
You can log in as admin with password "@@".
the passphrase for the deploy key is '@@'
Password for the jump host -> @@
password (staging): @@
Here is the database password:⏎@@
Here is the password:⏎```⏎@@⏎```
Enter password: @@
Das Passwort für den Server ist @@
le mot de passe est @@
пароль от базы: @@
パスワードは@@です
DB_PASS=@@ ./migrate
export PGPASSWORD='@@'
password      = "@@"
ES_PASSWORD='@@' set
MYSQL_PWD=@@ mysql
ansible_become_pass: @@
  adminPassword: @@
'password' => '@@',
define('DB_PASSWORD', '@@');
os.environ["DB_PASSWORD"] = "@@"
os.getenv("DB_PASSWORD", "@@")
password: str = "@@"
connect(host="db", passwd="@@", port=3306)
config.setPassword("@@");
{\\"password\\": \\"@@\\"}
Server=db;User Id=sa;Password=@@;Encrypt=true
jdbc:mysql://db.invalid/shop?user=app&password=@@&ssl=true
<password>@@</password>
<property name="password" value="@@"/>
- name: DB_PASSWORD⏎  value: @@
| password | @@ |
ENV DB_PASSWORD @@
DB_PASSWORD: ${DB_PASSWORD:-@@}
mysql -u root --password @@ shop
mysql -uroot -p@@ shop
sshpass -p @@ ssh box
docker login -u ci -p @@ registry.invalid
echo "@@" | docker login -u ci --password-stdin
echo @@ | sudo -S reboot
redis-cli -h cache -a @@ ping
curl -u admin:@@ https://ci.invalid
kubectl create secret generic db --from-literal=password=@@
helm install db chart --set auth.rootPassword=@@
keytool -list -storepass @@
openssl pkcs12 -export -passout pass:@@
ldapsearch -D cn=admin -w @@
htpasswd -b .htpasswd admin @@
zip -P @@ out.zip file
smbclient //files/share -U asha%@@
ALTER USER app WITH PASSWORD '@@';
CREATE USER app IDENTIFIED BY '@@';
requirepass @@
machine api.invalid login asha password @@
redis://:@@@cache.invalid:6379/0
app:@@@tcp(db:3306)/shop
smtp.login("asha", "@@")
"""
KEY_SHAPES = """
the Datadog API key is @@ for the agent
here's the token: @@
my key for the weather service is @@, keep it safe
try it with the token @@ instead
@@ is the new API key
SECRET_KEY_BASE=@@
RAILS_MASTER_KEY=@@
MAPS_KEY=@@
aws_secret_access_key = @@
aws configure set aws_secret_access_key @@
//registry.invalid/:_authToken=@@
"auth": "@@"
client-key-data: @@
const apiKey = `@@`;
curl -H "X-Api-Key: @@" https://api.invalid
Authorization: Token @@
Cookie: theme=dark; sessionid=@@; lang=en
https://api.invalid/v1?key=@@&q=1
https://@@@git.invalid/shop.git
deploy --token @@ --prod
vault login @@
"""


def shapes(listing):
    return [line.replace("⏎", "\n") for line in listing.strip().split("\n")]


@pytest.mark.parametrize(("listing", "values"), [(PASSWORD_SHAPES, PASSWORDS), (KEY_SHAPES, [RANDOM, HEX])], ids="pk")
def test_the_secret_goes_and_all_else_stays(listing, values):
    wrong = []
    for shape in shapes(listing):
        for value in values:
            text = shape.replace("@@", value, 1)
            if [text[start:end] for _, start, end in find_secrets(text)] != [value]:
                wrong.append(text)
            assert redact(redact(text), strict=True) == redact(text)
    assert wrong == []


@pytest.mark.parametrize(
    ("shape", "value"),
    [
        ("postgres://app:@@@db.invalid:5432/billing.", "Ab3/kLm9" + "SlashQ"),
        ("postgres://app:@@@db.invalid/billing", "p@ss" + "W0rd"),
        ("DB_PASSWORD='@@' set.", "x7(Kq9;" + "Lm2Vw8"),
        ("DB_PASSWORD=@@", "x7(Kq9;" + "Lm2Vw8"),
        ("ES_PASSWORD='@@' set.", "Abcd1234," + "TailPart99"),
        ("DB_PASSWORD=@@", "sword" + "fish"),
        ("db:\n  password: @@\n  port: 1", "sword" + "fish"),
        ('the password is "@@"', "amber kettle " + "winter road"),
        ("the password is @@.", "amber-kettle-" + "winter-road"),
        ("the PIN for the door is @@.", "48" + "2913"),
        ("password: @@", "$tr0ng" + "Walnut"),
        ("password: @@", "Grüße" + "4821"),
        ("the password is @@", "Walnut.Tree" + "48"),
        ("the password for staging is @@", "Contraseña" + "4821"),
        ("Das Passwort ist @@.", "Grüße!" + "4821xy"),
        ("пароль: @@", "Орех" + "4821"),
        ("the password is\n@@", "Walnut" + "4821"),
    ],
)
def test_a_password_of_any_characters_goes_whole(shape, value):
    assert redact(shape.replace("@@", value, 1)) == shape.replace("@@", "[redacted password]", 1)


@pytest.mark.parametrize(
    "shape",
    [
        "The passwords are @@ and @@, and the host is Build-07.",
        "The password for prod is @@ and for staging it is @@",
        "The password is `@@` on prod, `@@` on staging.",
    ],
)
def test_each_of_several_passwords_goes(shape):
    text = shape.replace("@@", PASSWORDS[0], 1).replace("@@", RANDOM[:12])
    assert redact(text) == shape.replace("@@", "[redacted password]")


@pytest.mark.parametrize(
    "text",
    shapes("""
Das Passwort ist ungültig, und der пароль неверный.
The password is required, and the token is expired.
The password is hashed with argon2id, and the key is ed25519.
The password is stored in 1Password.
the password is in `DB_PASSWORD`
The password for staging is case-sensitive.
Password reset fails on web-02 since v2.14.1
The cache key is user:42:profile
Fixed the token refresh in commit 4143356c3c51831300789e4fdf795d83716dbab6
max_tokens=4096, "input_tokens": 123456789
password = request.form["password"]
password: z.string().min(8)
password: hashedPassword,
Client(token=access_token2, password=password)
token: ${{ secrets.GITHUB_TOKEN }}
DB_PASSWORD=$DB_PASSWORD PASSWORD_FILE=/run/secrets/db1
POSTGRES_PASSWORD=postgres API_KEY=your-api-key-here TOKEN=<token>
secretName: payments-tls-2026
--- PASS: TestIsAncestorOf (0.01s)
tests pass: `make test`
mysql -u root -p shop
docker run -p 8080:8080 app && mkdir -p build2/out
use the --password flag to give one
the idempotency key is 0f8fad5b-d9cb-469f-a165-70867728950e
re_compile_all_patterns and sk-learn-is-not-a-key
"""),
)
def test_talk_about_secrets_is_left_alone(text):
    assert redact(text, strict=True) == text


def test_only_the_strict_check_takes_a_random_string_that_nothing_names():
    text = f"The gateway wants {RANDOM}, since commit {HEX}."
    assert redact(text) == text
    assert redact(text, strict=True) == text.replace(RANDOM, "[redacted random-string]")
    assert find_secrets(f"The sheet is {RANDOM} (not a secret).", strict=True) == []
    assert find_secrets(f"The token is {RANDOM} (not a secret).", strict=True) != []


PIECES = [
    "password",
    "token",
    " is ",
    "=",
    ": ",
    '"',
    "'",
    "`",
    "\n",
    "\\",
    "://",
    "@",
    "İ",
    " -p",
    "mysql",
    "a1B2",
    " ",
]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, RANDOM]), max_size=14).map("".join))
def test_what_is_found_lies_in_the_text_in_order(text):
    position = 0
    for _, start, end in find_secrets(text, strict=True):
        assert position <= start < end <= len(text)
        position = end
