"""Each test runs in a process of its own, whose memory nothing else has shaped."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PRELUDE = """
import json, torch, charword
torch.set_num_threads(1)
def megabytes(field):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith(field)) / 1024
"""


def measured(code):
    return json.loads(subprocess.run([sys.executable, "-c", PRELUDE + code], capture_output=True, check=True).stdout)


def test_single_calls_of_many_lengths_leave_memory_flat():
    first, last = measured("""
tagger, text = charword.load("en", device="cpu"), "Anna Lund flew from Oslo to meet the board of Novartis and " * 3
tagger(text[:30])
first = megabytes("VmRSS")
for length in range(10, 120):
    tagger(text[:length])
print([first, megabytes("VmRSS")])
""")
    assert last < 1.2 * first


def test_a_crf_over_five_hundred_types_takes_little_memory():
    before, peak = measured("""
from charword.modeling.crf import CRF
from charword.modeling.label_rules import label_rules
labels = ("O", *(f"{prefix}-{name}" for name in range(500) for prefix in "BI"))
crf, rules = CRF(len(labels), scheme="BIOES"), label_rules(labels, torch.device("cpu"))
emissions = torch.randn(16, 30, crf.num_states, requires_grad=True)
before = megabytes("VmHWM")
crf.negative_log_likelihood(emissions, torch.randint(len(labels), (16, 30)), rules).sum().backward()
with torch.no_grad():
    crf.max_marginals(4 * emissions, torch.full((16,), 30), rules)
print([before, megabytes("VmHWM")])
""")
    assert peak - before < 500
