"""A real llama.cpp server on loopback, with SmolLM2-135M-Instruct."""

import os
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from support.sidecar import free_port

# The model's own template knows no tools. From this one, llama.cpp learns how to hold the model to a tool's schema.
# A model this small also needs an example, or it talks until its tokens run out.
TEMPLATE = """\
{%- if tools %}<|im_start|>system
Call a tool as <tool_call>{"name": ..., "arguments": ...}</tool_call>. They are: {{ tools | tojson }}<|im_end|>
<|im_start|>user
Book a visit on Monday.<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "book_visit", "arguments": {"day": "Monday"}}
</tool_call><|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@contextmanager
def running_llama(folder, api_key):
    if not (installed := os.environ.get("EARMARK_TEST_LLAMA")):
        pytest.skip("no llama.cpp server; set EARMARK_TEST_LLAMA=$(.ci/llama-server), which needs micromamba")
    port, log = free_port(), folder / "llama.log"
    (folder / "chat.jinja").write_text(TEMPLATE)
    command = [Path(installed, "bin/llama-server"), "--model", Path(installed, "model.gguf"), "--offline"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--api-key", api_key, "--threads", "1", "--parallel", "1"]
    command += ["--ctx-size", "2048", "--n-predict", "48", "--temp", "0", "--chat-template-file", folder / "chat.jinja"]
    with log.open("w") as written:
        process = subprocess.Popen(command, stdout=written, stderr=written)
    try:
        while not _is_ready(url := f"http://127.0.0.1:{port}"):
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield url
    finally:
        process.kill()
        process.wait()


def _is_ready(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False).is_success
    return False
