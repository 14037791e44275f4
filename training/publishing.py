"""Uploads a model to the Hub."""

import logging
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi, get_token
from transformers import TrainingArguments

from ..model_cards.card import copy_card
from ..pipelines.loading import Location, load_pretrained

logger = logging.getLogger(__name__)


def push(model: Location, repo_id: str, *, public: bool = False, token: str | None = None) -> str:
    """Upload the weights, tokenizer and code in one commit, and return the repository's address.

    The model is saved afresh, so checkpoints, optimiser state and stray files stay behind. The card goes along.
    A new repository is private unless `public` is set, and an existing one stays as it is.
    """
    loaded, tokenizer = load_pretrained(model)
    _check_portable(tokenizer, model)
    if not (token or get_token()):
        raise PermissionError("Pushing needs a Hugging Face token. Run `hf auth login`, or set HF_TOKEN.")
    if words := getattr(tokenizer, "user_dictionary", None):
        logger.info("The upload includes your user dictionary of %d words, in tokenizer_config.json.", len(words))
    if lexicons := getattr(tokenizer, "lexicons", None):
        logger.info("The upload includes the words of these lexicons: %s.", ", ".join(lexicons))

    api = HfApi(token=token)
    with TemporaryDirectory() as staging:
        loaded.save_pretrained(staging)
        tokenizer.save_pretrained(staging)
        try:
            repository = api.create_repo(repo_id, private=not public, exist_ok=True)
            copy_card(Path(model), Path(staging), repository.repo_id)
            api.upload_folder(repo_id=repository.repo_id, folder_path=staging, commit_message="Upload model")
        except Exception as error:  # The HTTP client's errors are of no standard class.
            raise OSError(f"Pushing to {repo_id} failed, and {model} is unchanged: {error}") from error
    return str(repository)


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


def push_if_asked(arguments: TrainingArguments) -> None:
    """Honour `push_to_hub` once a run has saved its model."""
    if arguments.push_to_hub and arguments.should_save:
        repo_id = arguments.hub_model_id or Path(arguments.output_dir).resolve().name
        public = arguments.hub_private_repo is False
        logger.info("Pushed to %s", push(arguments.output_dir, repo_id, public=public, token=arguments.hub_token))
