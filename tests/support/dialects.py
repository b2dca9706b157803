"""One awkward call, as each kind of model writes it."""

import json

PATH = 'a "b" <<c>, d:{e}\n</tool_call><tool_call|> é'
ARGUMENTS = {"path": PATH, "start_line": 3}
_JSON = json.dumps({"name": "read_file", "arguments": ARGUMENTS}, ensure_ascii=False)

WRITTEN = {
    "qwen": (
        f"<tool_call>\n<function=read_file>\n<parameter=path>\n{PATH}\n</parameter>\n"
        "<parameter=start_line>\n3\n</parameter>\n</function>\n</tool_call>"
    ),
    "gemma": f'<|tool_call>call:read_file{{path:<|"|>{PATH}<|"|>,start_line:3}}<tool_call|>',
    "common": f"<tool_call>\n{_JSON}\n</tool_call>",
}
