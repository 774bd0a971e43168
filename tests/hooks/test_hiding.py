"""`secret_keys` hides secrets wherever a key names them, and leaves all else as it is."""

import json
import random

import pytest
from documents import workbook

from reading import Conversation, handles
from samples import file
from support import send

KEYS = {"secret_keys": ["password", "token", "secret", "api_key"]}
SECRET = "Zq7hunter2Zq7"

CODE = {
    "py": """import os

@dataclass
class Login:
    password: str
    token: Token | None = None

def login(user, password=None, *, token: bytes = b""):
    '''Logs in.

    Args:
        password: What the user typed.
    '''
    token = token2 = refresh(user).split('\\n')[0]
    if not password: raise ValueError("Invalid password: try again")
    password = getpass("Password: ") + "!"
    print("token=%s" % token, f"token={token}", f"{token:02x}", "password=" + password)
    url = f"postgres://{user}:{password}@db"
    run(["mysql", "--password", password])
    return connect(
        user, password,
        a, b,
        token=token2
    )
""",
    "ts": """import { a } from "b";
interface Options {
  password: string;
  apiKey?: Key;
}
const token = await getToken(user);
const body = { password: form.password, secret: `${a}:${b}` };
const page = <Login token={token} />;
""",
    "go": """package main

func main() {
\ttoken, err := auth.Refresh(ctx)
\tsecret := os.Getenv("SECRET")
\tc := Config{
\t\tPassword: password,
\t}
}
""",
    "rs": """pub struct Login<'a> {
    token: &'a str,
    password: Option<String>,
}
let secret = read(path)?;
""",
    "java": """public class Login {
    private final String password = config.get("db.password");
    void set(String token) {
        this.token = token;
    }
}
""",
    "rb": """def login(user, password: nil)
  token = user.tokens.first
  @secret = params[:secret]
end
""",
    "sh": """#!/bin/sh
TOKEN=$(cat token.txt)
PASSWORD="$1"
mysql --password "$PASSWORD"
""",
}
FORMS = {
    "by itself": lambda name, n: "",
    "numbered": lambda name, n: f"{n:6}\t",
    "in a search": lambda name, n: f"src/{name}:{n}:",
    "in one file's search": lambda name, n: f"{n}:",
    "added": lambda name, n: "+",
}


def shown(text):
    return send(text, **KEYS).output


def written(text, form, name):
    lines = text.splitlines(keepends=True)
    return "".join(FORMS[form](name, n) + line for n, line in enumerate(lines, 1))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("language", CODE)
def test_code_without_a_secret_stays_as_it_is(language, form):
    text = written(CODE[language], form, f"a.{language}")
    assert shown(text) == text


def test_a_files_name_says_that_it_is_code():
    assert shown(file(b"token = other\n", "a.py")) == "token = other\n"


@pytest.mark.parametrize(
    "line",
    [
        'API_KEY = "§"',
        "login(user, password=b'§', n=1)",
        'token: str = "§"',
        'val token: String = "§"',
        'headers = {"X-Api-Key": "§", "n": "1"}',
        'password = os.getenv("DB_PASSWORD", "§")',
        'const token = process.env.TOKEN || "§";',
        'let secret = String::from("§");',
        'connect("Server=a;Password=§;Port=1")',
        'connect("postgres://ann:§@db/shop")',
        'run(["mysql", "--password", "§"])',
        'SECRET = """§"""',
        "DB_PASSWORD=§",
        "export DB_PASSWORD=§",
        "# DB_PASSWORD=§",
        "password = §",
        "password: §",
        "db:\n  password: §",
        "[db]\npassword = §",
        "INFO login password=§ user=ann",
    ],
)
def test_a_literal_in_code_and_a_setting_beside_it_are_hidden(line):
    text = f"{CODE['py']}{line}\n"
    assert shown(text.replace("§", SECRET)) == text.replace("§", "[hidden]")


@pytest.mark.parametrize("value", ["changeme", "p4ss(w0rd)", "a.b.c", "string", "$ecret", "12345"])
@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=§\n",
        "db:\n  script: |\n    import os\n    run(a);\n  password: §\n",
        "[db]\npassword = §\n",
        "a.py:1:import os\nconf/app.ini:2:password = §\n",
        "```python\nimport os\n```\n```yaml\npassword: §\n```\n",
    ],
)
def test_a_setting_is_hidden_whatever_its_value_looks_like(text, value):
    assert shown(text.replace("§", value)) == text.replace("§", "[hidden]")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "text",
    [
        "mysql --user=ann --password § --host db",
        "run --db-password '§' -v",
        'args: ["--token", "§"]',
        "DATABASE_URL=postgres://ann:§@db.example.org/shop",
        "redis://:§@cache:6379",
        "<server>\n  <password>§</password>\n</server>\n",
        '<a:Password type="text"><![CDATA[§]]></a:Password>',
        '<add key="DbPassword" value="§"/>\n<add key="User" value="ann"/>',
        '<entry key="password">§</entry>',
        "<property>\n  <name>db.password</name>\n  <value>§</value>\n</property>",
        "env:\n  - name: DB_PASSWORD\n    value: §\n  - name: USER\n    value: ann\n",
        "env:\n- value: ann\n  name: USER\n- value: §\n  name: DB_PASSWORD\n",
        "user,password,n\nann,§,1\nbob,,2\n",
        'Users;;\nid;"Password";note\n1;"§";"a;b"\n\n2;§;c\n',
        "id\tapi_key\n1\t§\n2\t§\n",
        "| user | **Password** |\n| --- | --- |\n| ann | § |\n\nafter | all\n",
        " user | token\n------+------\n ann  | §\n(1 row)\n",
    ],
)
def test_other_places_where_a_key_names_a_secret(text, form):
    text = written(text, form, "a.txt")
    assert shown(text.replace("§", SECRET)) == text.replace("§", "[hidden]")


def test_a_urls_password_may_hold_an_at_sign():
    assert shown("amqp://ann:p@ss@mq/a@b") == "amqp://ann:[hidden]@mq/a@b"


@pytest.mark.parametrize("form", FORMS)
def test_a_yaml_block_keeps_its_lines_and_their_numbers(form):
    block = written("db:\n  password: |\n    one\n    two\n  user: ann\n", form, "a.yml")
    hidden = written("db:\n  password: [hidden]\n\n\n  user: ann\n", form, "a.yml")
    assert shown(block) == hidden


@pytest.mark.parametrize(
    "value",
    [
        {"env": [{"name": "DB_PASSWORD", "value": "§"}, {"name": "USER", "value": "ann"}]},
        {"Value": "§", "Type": "SecureString", "Name": "/shop/db/password"},
        {"args": ["--password", "§", "--token", "-v"]},
    ],
)
def test_pairs_and_options_in_json(value):
    text = json.dumps(value, ensure_ascii=False)
    assert shown(text.replace("§", SECRET)) == text.replace("§", "[hidden]")


@pytest.mark.parametrize(
    "text",
    [
        '{"nextPageToken": "a", "NextToken": "b", "token": null, "has_password": false}',
        '{"secret": "", "password": [], "token": {}}',
        "token: null\nuse_password: true\npassword: ~  # not set\nsecret: ''\n",
        "{'token': None, 'secret': False}",
        "https://a.test:8080/ann@b?page_token=abc&$skiptoken=def",
        "  --password PASSWORD  the password\n  --token <token>\n  --no-password db",
        "id,event,n\n1,reset password,2\n2,login,3\n",
        "Send us the user, password, and all the rest of it\nthen, later, more\n",
        "| name | meaning |\n| --- | --- |\n| token | a word |\n| n | a count |\n",
        "- name: DB_PASSWORD\n  valueFrom: vault\n- name: USER\n  value: ann\n",
    ],
)
def test_what_is_no_secret_stays(text):
    assert shown(text) == text


def test_a_cursor_that_the_host_names_is_hidden():
    assert send({"pageToken": "a"}, secret_keys=["page_token"]).json == {"pageToken": "[hidden]"}


def test_a_key_that_only_ends_like_a_cursor_is_hidden():
    assert shown("statuspage_token=a") == "statuspage_token=[hidden]"


async def test_a_sheets_column_is_hidden_in_the_store_too():
    rows = [["Users"], ["user", "password"], *([f"u{n}", f"{SECRET}{n}"] for n in range(900))]
    chat = Conversation(supports_files=False, max_tool_call_length=3000, **KEYS)
    (handle,) = handles((await chat.send(file(workbook(S=rows), "a.xlsx"))).text)
    answer = await chat.query(handle, "SELECT password, count(*) FROM rows GROUP BY 1")
    assert answer.startswith("password,count(*)\n[hidden],900\n")


def test_any_text_keeps_its_number_of_lines():
    pieces = [*"\"'`\\=:,|<>@{(\n\n +", "password", "--token ", "://a:", "name: ", "value", "x1"]
    pieces += ["import a\n", "</", '"""']
    rng = random.Random(24)
    for _ in range(400):
        text = "".join(rng.choices(pieces, k=40))
        assert shown(f"a{text}").count("\n") == text.count("\n"), text


def hidden(text):
    return send(text, secret_keys=["password", "secret", "api_key", "token"]).output


@pytest.mark.parametrize(
    "text",
    [
        "SECRET_KEY=%\n",
        "AWS_SECRET_ACCESS_KEY=%\n",
        "API_KEY_PROD=%\n",
        "password:\n  %\nhost: db\n",
        "CHECK=SELECT now();\nDB_PASSWORD=%\n",
        "name,value\nDB_PASSWORD,%\nDEBUG,1\n",
        "| Name | Value |\n| --- | --- |\n| api_key | % |\n| debug | 1 |\n",
    ],
)
@pytest.mark.parametrize("value", ["hunter2", "p@ss)w(rd#1!"])
def test_a_value_is_hidden_to_its_end(text, value):
    assert hidden(text.replace("%", value)) == text.replace("%", "[hidden]")


@pytest.mark.parametrize(
    "text",
    [
        "token_type: bearer\npassword_hint: my pet\n",
        "password: ${DB_PASSWORD}\ntoken: ${{ secrets.DEPLOY }}\n",
        "".join(f"2027-01-02 10:00:0{n},123 INFO {'done' if n else 'token'}\n" for n in range(9)),
    ],
    ids=["about a secret", "references", "a log with commas"],
)
def test_what_only_speaks_of_a_secret_stays(text):
    assert hidden(text) == text
