"""MeshAgent's tools for a folder of files, and the model's calls that write one."""

import re

from meshagent.openai.tools.responses_adapter import ApplyPatchTool, ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.storage import StorageToolkit, StorageToolLocalMount

from stand_ins import Call, Native, shell


def tools_for(folder):
    """Returns the storage toolkit, and a toolkit with the native shell and patch tools."""
    storage = StorageToolkit(mounts=[StorageToolLocalMount(path="/", local_path=str(folder))])
    native = [ShellTool(image=None, working_dir=str(folder)), ApplyPatchTool(storage=storage)]
    return [storage, Toolkit(name="native", tools=native)]


def write(name, text):
    return Call("write_file", {"path": f"/{name}", "text": text, "overwrite": True})


def write_by_patch(name, text):
    operation = {"type": "create_file", "path": f"/{name}", "diff": re.sub("(?m)^", "+", text)}
    return Native("apply_patch_call", {"operation": operation})


def write_by_shell(name, text):
    return shell(f"cat > {name} <<'END'\n{text}\nEND")
