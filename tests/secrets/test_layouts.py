"""`secret_keys` hides secrets wherever a key names them, and leaves all else as it is."""

import json
import random
import string

import pytest
from docx import Document

from documents import saved_document, workbook
from meshagent_tool_adapter import LinkChunk
from reading import Conversation, handles
from samples import file
from support import Redacting, send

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
    assert shown(text.replace("%", value)) == text.replace("%", "[hidden]")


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
    assert shown(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "FROM python\nENV DB_PASSWORD §\n",
        "machine a.test login ann password §\n",
        "<?php\ndefine('DB_PASSWORD', '§');\n",
        'import os\nAPI_KEY = (\n    "§"\n)\n',
        'import os\ndef f():\n    """Log in with the\n    token §.\n    """\n',
        "import os\n# old token §\n",
        f"{CODE['py']}ENV DB_PASSWORD §\n",
        "- **API key**: `§`\n",
        "X-Token -> Bearer § (expires soon)",
        "<tr><td>Password</td>\n  <td class='a'>§</td></tr>",
        "ALTER USER ann WITH PASSWORD '§';",
        'variable "db_password" {\n  default = "§"\n}',
        "package main\nconst token = `\n§\n`",
        "NAME      VALUE\napi_key   §\n",
        'client.setPassword(b"§")',
        'package main\nvar password string = "§"\n',
        "Password (production): §\n",
        '#include <a.h>\n#define API_KEY \\\n    "§"\n',
        " password \n----------\n §\n(1 row)\n",
        "## API key\n\n`§`\n",
        "Your API key:\n\n```text\n§\n```\n",
        '{"raw": ["Host", "a", "X-Api-Key", "§"]}',
    ],
)
@pytest.mark.parametrize("value", [SECRET, "AKIAIOSFODNN7EXAMPLE", "dGhp/cyBp+cw0K3=="])
def test_the_next_word_after_a_key_is_hidden_if_it_looks_random(text, value):
    assert shown(text.replace("§", value)) == text.replace("§", "[hidden]")


@pytest.mark.parametrize(
    "text",
    [
        "the token OAuth2Token and the token K8S_V1_NAME",
        "a1b2c3d4e5 Rotate the token\n9f8e7d6c5b Fix a typo\n",
        "the token 2026-03-01T10:00:00Z, the secret /run/secrets/db1a2b3",
        "import a\ntoken = base64url(a)\nsecret = sha256sum\nf(token, 0x1f2e3d4c, sha256sum)\n",
        'import a\nb = f"secret={base64.b64encode(c)}"\n',
        '{"required": ["password", "user"]}',
    ],
)
def test_no_other_word_is(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    "above",
    [
        "conf.yml\nmain.py\n",
        "main.py\n1:import os\n\n",
        "--- a/main.py\n+++ b/main.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n",
        "==> main.py <==\nx = 1\n",
    ],
    ids=["ls", "ripgrep", "diff", "head"],
)
@pytest.mark.parametrize("text", ["DB_PASSWORD=§\n", "host: db\npassword: §\n"])
def test_a_files_name_rules_only_its_own_lines(above, text):
    assert shown(above + text.replace("§", "changeme")) == above + text.replace("§", "[hidden]")


def test_ripgreps_heading_names_the_lines_below_it():
    text = "main.py\n3:token = other\n--\n9-password = other\n"
    assert shown(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "@@ -1,2 +1,2 @@\n - name: DB_PASSWORD\n-  value: §\n+  value: §\n",
        "1,2c1,2\n< - name: TOKEN\n<   value: §\n---\n> - name: DB_TOKEN\n>   value: §\n",
        "***************\n" + "--- 1,2 ----\n  - name: TOKEN\n!   value: §\n" * 2,
        "--- a/u.csv\n+++ b/u.csv\n@@ -1,3 +1,3 @@\n user,password\n-ann,§\n+ann,§\n bob,§\n",
        "1a2,3\n> user,password\n> ann,§\n",
    ],
)
def test_each_side_of_a_diff_is_read_whole(text):
    assert shown(text.replace("§", "changeme")) == text.replace("§", "[hidden]")


@pytest.mark.parametrize(
    "page",
    [
        "<p><b>Password</b>: §<p><i>Token</i> = §<p><code>API_KEY</code>: §",
        "<dl><dt>Password<dd>§<dt>Port<dd>5432</dl>",
        "<table><tr><td>Host<td>db<tr><td><b>Password:</b><td>§<tr><td>Port<td>5432</table>",
        "<table><tr><td>Password<td>§<td>new<tr><td>Port<td>5432<td>old</table>",
    ],
)
def test_a_pages_markdown_hides_nothing_from_the_keys(page):
    output = shown(file(f"<p><b>Login</b>{page}".replace("§", "changeme").encode(), "a.html"))
    assert "changeme" not in output
    assert output.startswith("**Login**")


@pytest.mark.parametrize("page", ["<h2>API key</h2><p>§", "<p>Your API key:<pre>§</pre>"])
def test_a_pages_markdown_does_not_part_a_key_from_its_random_value(page):
    output = shown(file(page.replace("§", SECRET).encode(), "a.html"))
    assert SECRET not in output
    assert "[hidden]" in output


def test_a_documents_markdown_hides_nothing_from_the_keys_or_a_pattern():
    document = Document()
    document.add_paragraph().add_run(f"use sk-a_b_{SECRET}_").italic = True
    table = document.add_table(2, 2)
    for row, cells in enumerate([["user", "API_KEY"], ["ann", "changeme"]]):
        for column, words in enumerate(cells):
            table.cell(row, column).paragraphs[0].add_run(words).bold = row == 0
    output = send(file(saved_document(document), "a.docx"), Redacting, **KEYS).output
    assert output.startswith("use [key]\n")
    assert "| ann | [hidden] |" in output


ROWS = [["ann", "§"], ["bob", "§"]]


@pytest.mark.parametrize(
    "value",
    [
        {"rows": ROWS, "columns": ["user", "password"]},
        {"tags": ["a", "b"], "headers": ["user", "password"], "rows": ROWS},
        {"rows": ROWS, "fields": [{"name": "user"}, {"name": "password"}]},
        {"description": [["user", 25, None], ["password", 25, None]], "rows": ROWS},
        {"values": [["user", "password"], *ROWS, ["short"]]},
        {"values": [[], ["Logins"], ["user", "password"], *ROWS]},
        [["id", "token", "n"], [1, "§", 2]],
        {"headers": [["Accept", "*/*"], ["X-Api-Key", "§"]], "other": [["a", "b"]]},
        {"columns": ["id", "name", "value"], "rows": [[1, "DB_PASSWORD", "§"], [2, "host", "db"]]},
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_rows_that_are_arrays(value, indent):
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    assert shown(text.replace("§", "changeme")) == text.replace("§", "[hidden]")


def test_a_quoted_word_is_hidden_with_its_signs_and_brackets():
    assert shown("define('PASSWORD', '!Zq7(hunter2&x');") == "define('PASSWORD', '[hidden]');"


def test_a_generated_key_is_hardly_ever_taken_for_a_name():
    rng = random.Random(0)
    keys = ["".join(rng.choices(string.ascii_letters + string.digits, k=36)) for _ in range(500)]
    output = shown("".join(f"token ghp_{key}\n" for key in keys))
    assert output.count("[hidden]") >= 495


def test_pairs_below_a_first_one_that_may_be_a_header_are_hidden():
    assert "weak" not in shown('[["X-Api-Key", "weak"], ["Token", "weak"]]')


@pytest.mark.parametrize(
    "names", [("name", "setting"), ("setting", "value"), ("key", "current_value"), ("name", "Wert")]
)
def test_a_name_beside_its_value_is_known_by_the_same_words_in_every_form(names):
    rows = [["db_password", "letmein"], ["port", "5432"]]
    forms = [
        "\n".join(map(",".join, [[*names, "unit"], *([*row, "x"] for row in rows)])),
        {"columns": [*names, "unit"], "rows": [[*row, "x"] for row in rows]},
        {"rows": [dict(zip(names, row, strict=True)) for row in rows]},
    ]
    outputs = [send(form, **KEYS).text for form in forms]
    assert [text for text in outputs if "letmein" in text or "db_password" not in text] == []


@pytest.mark.parametrize(
    "text",
    [
        "<?php\ndefine( 'DB_PASSWORD', 'letmein' );\n",
        'props.put("db.password", "letmein");\n',
        'import os\nset(\n    "api_key",\n    "letmein",\n)\n',
        "- name: db_password\n  setting: letmein\n",
    ],
)
def test_a_weak_value_beside_its_quoted_key_or_its_name_is_hidden(text):
    assert send(text, **KEYS).text == text.replace("letmein", "[hidden]")


@pytest.mark.parametrize(
    "text",
    [
        'get("password", "")',
        'if name in ("password", "pin"):',
        'field("password", "text", "required")',
        "dist/reset-password.3f2a9c1d.js  12 kB",
        "assets/token.Bx3k9aZq.chunk.js.map",
    ],
)
def test_other_calls_and_files_names_stay(text):
    assert send(text, **KEYS).text == text


def test_a_link_without_a_name_keeps_none():
    assert send(LinkChunk(name=None, url="/a"), **KEYS).json == {"name": None, "url": "/a"}
