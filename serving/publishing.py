"""Uploads a model to the Hub, and the page on which to try it."""

import glob
import json
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, RemoteEntryNotFoundError
from transformers import TrainingArguments

from ..inference.bundled import locate
from ..inference.loading import Location, load, load_pretrained
from ..model_cards.card import copy_card, write_space_card
from ..model_cards.examples import invented_inputs
from ..tokenization.segmenters.segmenter_adapters import PACKAGES
from .demo import check_has_page
from .pushed_files import stale_files
from .requirements import TRANSFORMERS_REQUIREMENT, installed_segmenters, own_requirement

logger = logging.getLogger(__name__)

_SERVING = Path(__file__).parents[1] / "serving"


def push(model: Location, repo_id: str, *, public: bool = False, space: bool = False, token: str | None = None) -> str:
    """Upload the weights, tokenizer, code and card in one commit, and return the repository's address.

    The model is saved afresh, so checkpoints, optimiser state and stray files stay behind. Files that only an earlier
    push needed are removed. A new repository is private unless `public` is set, and an existing one stays as it is.

    Args:
        space: Also publish the page of `charword demo`, as a Space of the same name.
    """
    loaded, tokenizer = load_pretrained(model)
    _check_portable(tokenizer, model)
    if space:
        check_has_page(pipeline := load(loaded, tokenizer))
    check_token(token)
    if words := getattr(tokenizer, "user_dictionary", None):
        logger.info("The upload includes your user dictionary of %d words, in tokenizer_config.json.", len(words))
    if lexicons := getattr(tokenizer, "lexicons", None):
        logger.info("The upload includes the words of these lexicons: %s.", ", ".join(lexicons))

    def write_model(folder: Path, name: str) -> None:
        loaded.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        copy_card(Path(locate(model)), folder, name)

    def write_space(folder: Path, _: str) -> None:
        settings = {"model": repository.repo_id, "examples": invented_inputs(pipeline)}
        (folder / "space.json").write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
        write_space_card(folder, repository.repo_id, own_requirement("gradio").partition(">=")[2])
        _write_server(folder, tokenizer, "app.py", "page.py", "page.css", "page.js")

    api = HfApi(token=token)
    repository = _upload(api, repo_id, write_model, private=not public, repo_type="model")
    if space:
        page = _upload(api, repo_id, write_space, private=not public, repo_type="space", space_sdk="gradio")
        logger.info("The Space is %s. While the model is private, give it a read token as the secret HF_TOKEN.", page)
    return str(repository)


def check_token(token: str | None) -> None:
    if not (token or get_token()):
        raise PermissionError("Pushing needs a Hugging Face token. Run `hf auth login`, or set HF_TOKEN.")


def push_if_asked(arguments: TrainingArguments) -> None:
    """Honour `push_to_hub` once a run has saved its model."""
    if arguments.push_to_hub and arguments.should_save:
        repo_id = arguments.hub_model_id or Path(arguments.output_dir).resolve().name
        public = arguments.hub_private_repo is False
        logger.info("Pushed to %s", push(Path(arguments.output_dir), repo_id, public=public, token=arguments.hub_token))


def _upload(api: HfApi, repo_id: str, write: Callable[[Path, str], None], *, repo_type: str, **options: Any) -> Any:
    with TemporaryDirectory() as staging, TemporaryDirectory() as downloads:

        def fetch(name: str) -> Path | None:
            with suppress(RemoteEntryNotFoundError):
                return Path(api.hf_hub_download(repository.repo_id, name, repo_type=repo_type, cache_dir=downloads))
            return None

        try:
            repository = api.create_repo(repo_id, exist_ok=True, repo_type=repo_type, **options)
            write(Path(staging), repository.repo_id)
            stale = stale_files(Path(staging), fetch)
            api.upload_folder(
                repo_id=repository.repo_id,
                repo_type=repo_type,
                folder_path=staging,
                delete_patterns=list(map(glob.escape, stale)) or None,
                commit_message=f"Upload {repo_type}",
            )
        except Exception as error:  # The HTTP client's errors are of no standard class.
            raise OSError(_failure(repo_type, repo_id, error)) from error
    if stale:
        logger.info("Removed what only an earlier push needed: %s.", ", ".join(stale))
    return repository


def _failure(repo_type: str, repo_id: str, error: Exception) -> str:
    if repo_type == "space" and isinstance(error, HfHubHTTPError) and error.response.status_code == 402:
        return (
            f"The model {repo_id} is pushed, but its Space is not: the Hub hosts a Gradio Space only for a paid plan "
            "(402 Payment Required). Subscribe at https://huggingface.co/pro and push again, or drop --space and run "
            f"the page yourself: charword demo --model {repo_id}"
        )
    return f"Pushing the {repo_type} {repo_id} failed, and your own files are unchanged: {error}"


def _write_server(folder: Path, tokenizer: Any, *modules: str) -> None:
    for module in modules:
        shutil.copyfile(_SERVING / module, folder / module)
    packages = [own_requirement("torch"), TRANSFORMERS_REQUIREMENT]
    packages += [package for name in installed_segmenters(tokenizer) for package in PACKAGES[name]]
    (folder / "requirements.txt").write_text("".join(f"{package}\n" for package in packages), encoding="utf-8")


def _check_portable(tokenizer: Any, model: Location) -> None:
    """Refuse a model whose segmenters no other machine has."""
    if not hasattr(tokenizer, "sources") or not tokenizer.sources.unportable:
        return
    name, folder = tokenizer.sources.unportable[0], os.fspath(model)
    raise ValueError(
        f"The segmenter {name!r} is your own, so the model would load nowhere else. Distil it into a lexicon, which is "
        "saved with the trained model:\n\n"
        f"    lexicon = charword.distil_lexicon({name!r}, 'plain-text.txt')  # or with segmentations='words.json'\n"
        f"    tokenizer = charword.WordAlignedTokenizer.from_pretrained({folder!r})\n"
        f"    tokenizer.use_lexicon({name!r}, lexicon)\n"
        f"    tokenizer.save_pretrained({folder!r})"
    )
