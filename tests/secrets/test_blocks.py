"""A secret of several lines is hidden to its end, and what follows it stays."""

import ast
import json
import random
import textwrap

import pytest

from samples import b64, file
from support import send

KEY_LINES = textwrap.wrap(b64(random.Random(1).randbytes(400)), 64)
BODY = "\n".join(KEY_LINES)
BEGIN, END = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
PEM = f"{BEGIN}\n{BODY}\n{END}"
CERTIFICATE = PEM.replace("RSA PRIVATE KEY", "CERTIFICATE")
LAYOUTS = {
    "by itself": PEM,
    "a setting": f"PRIVATE_KEY={PEM}",
    "another label under a secret key": f"password: {CERTIFICATE}",
    "Windows": PEM.replace("\n", "\r\n"),
    "escapes": PEM.replace("\n", "\\n"),
    "spaces": PEM.replace("\n", " "),
    "encrypted": f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,1A\n\n{BODY}\n{END}",
    "cut off": "\n".join([BEGIN, *KEY_LINES[:4]]),
    "numbered": "\n".join(f"{n:6}\t{line}" for n, line in enumerate(PEM.split("\n"), 1)),
    "in a log": textwrap.indent(PEM, "2027-01-02T10:00:00Z "),
    "in a diff": "+++ b/id_rsa\n@@ -0,0 +1,11 @@\n" + textwrap.indent(PEM, "+"),
    "a here-document": f"private_key = <<-EOT\n{BODY}\n  EOT",
    "a shell's here-document": f"PASSWORD=\"$(cat <<'EOF'\n{BODY}\nEOF\n)\"",
}


def shown(result):
    return send(result, secret_keys=["private_key", "password"]).text


def leaked(text):
    return [line for line in KEY_LINES if line[1:20] in text]


@pytest.mark.parametrize("wrap", [str, lambda text: {"stdout": text}], ids=["text", "JSON"])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_no_line_of_a_key_is_shown(layout, wrap):
    output = shown(wrap(f"{layout}\nport: 8080\n"))
    assert leaked(output) == []
    assert "port: 8080" in output


def test_source_with_a_key_in_many_literals_is_still_a_program():
    literals = "\n".join(f"    {json.dumps(line + chr(10))}" for line in PEM.split("\n"))
    output = shown(file(f"SIGNING = (\n{literals}\n)\n".encode(), "a.py"))
    assert leaked(output) == []
    assert len(ast.parse(output).body) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.pem", CERTIFICATE),
        ("a.md", f"A key starts with {BEGIN}, and ends with {END}.\n"),
        ("a.py", f'pem = "{BEGIN}\\n" + wrapped(body) + "\\n{END}"\n'),
        ("a.sh", "cat > notes.txt <<EOF\nRotate the private_key yearly.\nAsk Ann.\nEOF\n"),
    ],
)
def test_what_only_speaks_of_a_key_stays(name, text):
    assert shown(file(text.encode(), name)) == text
