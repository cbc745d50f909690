import re
import subprocess
import sys
from pathlib import Path

from conftest import PATIENCE_SECS

SDK = Path(__file__).parent.parent


def test_examples_print_what_their_comments_say():
    page = (SDK.parent.parent / "docs" / "python-sdk.md").read_text()
    program = "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", page))
    shown = re.findall(r"(?m)print\(.*\)  # (.*)", program)
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=SDK / "src", text=True, timeout=PATIENCE_SECS
    )
    assert shown
    assert printed.splitlines() == shown
