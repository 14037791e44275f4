"""The built-in segmenters of Chinese."""

from contextlib import redirect_stdout
from io import StringIO
from types import ModuleType

from huggingface_hub import hf_hub_download

from .segmenter_adapters import Segmenter, built_in, in_pieces, one_at_a_time


@built_in("jieba", module="rjieba", package="rjieba")
def load_jieba(rjieba: ModuleType) -> Segmenter:
    return rjieba.cut


@built_in("icu", module="icu4py.breakers", package="icu4py")
def load_icu(breakers: ModuleType) -> Segmenter:
    return lambda text: breakers.WordBreaker(text, "zh")


@built_in("thulac", module="thulac", package="thulac")
def load_thulac(thulac: ModuleType) -> Segmenter:
    with redirect_stdout(StringIO()):  # It announces its model among the results.
        model = thulac.thulac(seg_only=True)
    return in_pieces(one_at_a_time(thulac, lambda text: [word for word, _ in model.cut(text)]))


@built_in("ltp", module="ltp_extension.perceptron", package="ltp-extension")
def load_ltp(perceptron: ModuleType) -> Segmenter:
    """LTP's perceptron. Its neural models, and its own downloader, need transformers 4."""
    return in_pieces(perceptron.CWSModel.load(hf_hub_download("LTP/legacy", "cws_model.bin")).predict)


@built_in("hanlp", module="hanlp", package="hanlp")
def load_hanlp(hanlp: ModuleType) -> Segmenter:
    return in_pieces(one_at_a_time(hanlp, hanlp.load("FINE_ELECTRA_SMALL_ZH", verbose=False)))


@built_in("nlpir", module="pynlpir", package="pynlpir")
def load_nlpir(pynlpir: ModuleType) -> Segmenter:
    try:
        pynlpir.open(encoding_errors="replace")
    except (pynlpir.LicenseError, RuntimeError) as error:
        raise OSError(f"NLPIR did not start. It needs a current licence, from `pynlpir update`: {error}") from error
    return in_pieces(one_at_a_time(pynlpir, lambda text: pynlpir.segment(text, pos_tagging=False)))
