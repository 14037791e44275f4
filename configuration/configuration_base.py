"""What the configs of both model families share: the tagging options, the format version and the saved code."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from .remote_code import class_reference, export_code, saved_name
from .saved_format import FORMAT_VERSION, check_format_version

TASK_ALIASES = {"ner": "token-classification", "sentiment-analysis": "text-classification"}


class _PipelinesByTask(dict[str, Any]):
    """`custom_pipelines` that also answer to a task's alias, which `pipeline` looks up as it is typed.

    With a key of its own, a call that names no task would have two to choose from, and be refused.
    """

    def __contains__(self, task: Any) -> bool:
        return super().__contains__(TASK_ALIASES.get(task, task))

    def __getitem__(self, task: str) -> Any:
        return super().__getitem__(TASK_ALIASES.get(task, task))


def as_encoder_config(saved: Any) -> Any:
    """The config of an encoder inside a model, from such a config or its dictionary."""
    config = AutoConfig.for_model(**{"model_type": "bert", **saved}) if isinstance(saved, dict) else saved
    config.name_or_path = ""  # It may be a folder on the trainer's machine.
    return config


class CharwordConfig(PreTrainedConfig):
    """
    Args:
        head: The name of a tagger's head: `"tags"`, or `"nested"` for entities that overlap.
        span_layers: How many entities the nested head can find over one unit.
        use_crf: Whether a tagger scores whole tag sequences with a CRF.
        crf_scheme: The CRF's own states, `"BIO"` or `"BIOES"`. Labels and logits are BIO either way.
        crf_constrained: Whether the CRF rules out ill-formed sequences, when the labels are BIO.
        marks_in_entities: For each type of entity, the kinds of marks that it may hold, such as `"address"` or
            `"line break"`. Training reads them off its corpus. In raw text, an entity is cut at any other mark.
        splits_sentences: Whether raw text is tagged a sentence at a time. Training on whole documents turns it off.
        context_tokens: Neighbouring sentences of a document are read together, up to this many tokens. 0 for none.
    """

    # The module that defines the family's models, and for each of them the Auto classes that its weights serve.
    modeling_module: ClassVar[str]
    auto_classes: ClassVar[dict[str, dict[str, str]]]
    # For each Auto class, the task, module and class of the pipeline that comes with it.
    pipelines: ClassVar[dict[str, tuple[str, str, str]]] = {
        "AutoModelForTokenClassification": ("token-classification", "..pipelines.tagging_pipeline", "TaggingPipeline"),
    }

    format_version: int = FORMAT_VERSION
    head: str = "tags"
    span_layers: int = 1
    use_crf: bool = True
    crf_scheme: str = "BIOES"
    crf_constrained: bool = True
    marks_in_entities: dict[str, list[str]] | None = None
    splits_sentences: bool = True
    context_tokens: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version)
        super().__post_init__(**kwargs)

    def check_options(self) -> None:
        """Called when a model is built, because `from_pretrained` sets options after the config is constructed."""
        self._check_choice("crf_scheme", "BIO", "BIOES")

    def _check_choice(self, option: str, *choices: str | None) -> None:
        if (value := getattr(self, option)) not in choices:
            raise ValueError(f"`{option}` must be one of {list(choices)}, not {value!r}.")

    @classmethod
    def option_names(cls) -> list[str]:
        """The options that this family adds to those of every transformers config, apart from nested configs."""
        inherited = {field.name for field in fields(PreTrainedConfig)} | cls.sub_configs.keys()
        return [field.name for field in fields(cls) if field.name not in inherited]

    @classmethod
    def from_options(cls, **options: Any) -> Any:
        """Like the constructor, which would keep a misspelt option without a word."""
        known = {field.name for field in fields(cls)} | {"num_labels"}
        if unknown := options.keys() - known:
            raise ValueError(f"{cls.__name__} has no option {min(unknown)!r}. It has: {', '.join(cls.option_names())}.")
        if "id2label" in options:
            options.setdefault("label2id", {label: index for index, label in options["id2label"].items()})
        return cls(**options)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for _, label in sorted((int(index), label) for index, label in self.id2label.items()))

    @classmethod
    def tasks(cls, architecture: str) -> dict[str, dict[str, Any]]:
        """The pipelines that the model class of this name can run, in the form of `custom_pipelines`."""
        return {
            task: {"impl": f"{saved_name(module)}.{name}", "pt": [auto_class]}
            for auto_class, (task, module, name) in cls.pipelines.items()
            if auto_class in cls.auto_classes.get(architecture, {})
        }

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        # transformers only warns here, and goes on to build a model with random weights.
        if (found := config_dict.get("model_type", cls.model_type)) != cls.model_type:
            raise ValueError(
                f"This is a {found!r} model, not a {cls.model_type!r} one. "
                "To put word-aligned attention on a plain encoder, use `from_encoder`."
            )
        if "custom_pipelines" in config_dict:
            config_dict = {**config_dict, "custom_pipelines": _PipelinesByTask(config_dict["custom_pipelines"])}
        return super().from_dict(config_dict, **kwargs)

    def point_at(self, architecture: str) -> None:
        """Have the Auto classes and `pipeline` find the saved code for the model class of this name."""
        served = self.auto_classes.get(architecture, {})
        self.auto_map = {
            "AutoConfig": class_reference(type(self)),
            **{auto_class: f"{saved_name(self.modeling_module)}.{name}" for auto_class, name in served.items()},
        }
        self.custom_pipelines = _PipelinesByTask(self.tasks(architecture))

    def save_pretrained(self, save_directory: str | os.PathLike[str], push_to_hub: bool = False, **kwargs: Any) -> None:
        """Save the config with the code that loads its model where charword is not installed."""
        architecture = self.architectures[0] if self.architectures else ""
        if not architecture or architecture in self.auto_classes:  # A subclass has pointed at its own base.
            self.point_at(architecture)
        self.format_version = FORMAT_VERSION
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        export_code(type(self), save_directory)
        super().save_pretrained(save_directory, push_to_hub=push_to_hub, **kwargs)
