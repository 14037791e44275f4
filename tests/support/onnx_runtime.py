"""Only a Python for which ONNX Runtime has no build excuses a test. Elsewhere a missing package is a failure."""

import sys
from importlib.util import find_spec

import pytest

CAN_RUN_ONNX = sys.version_info < (3, 15) or find_spec("onnxruntime") is not None
needs_onnx = pytest.mark.skipif(not CAN_RUN_ONNX, reason="ONNX Runtime has no build for this Python")
