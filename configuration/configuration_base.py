"""What the configs of both model families share: the tagging options, the format version and the saved code."""

import inspect
import os
from pathlib import Path
from typing import Any, ClassVar

from transformers import PreTrainedConfig

from .remote_code import class_reference, export_code
from .saved_format import FORMAT_VERSION, check_format_version


class CharwordConfig(PreTrainedConfig):
    """
    Args:
        use_crf: Whether a tagger scores whole tag sequences with a CRF.
        crf_scheme: The CRF's own states, `"BIO"` or `"BIOES"`. Labels and logits are BIO either way.
        crf_constrained: Whether the CRF rules out ill-formed sequences, when the labels are BIO.
    """

    # The module that defines the family's models, and for each of them the Auto classes that its weights serve.
    modeling_module: ClassVar[str]
    auto_classes: ClassVar[dict[str, dict[str, str]]]
    # For each Auto class, the task and the `module.Class` of the pipeline that comes with it.
    pipelines: ClassVar[dict[str, tuple[str, str]]] = {
        "AutoModelForTokenClassification": ("token-classification", "tagging_pipeline.TaggingPipeline"),
    }

    format_version: int = FORMAT_VERSION
    use_crf: bool = False
    crf_scheme: str = "BIO"
    crf_constrained: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        check_format_version(self.format_version)
        super().__post_init__(**kwargs)

    def check_options(self) -> None:
        """Called when a model is built, because `from_pretrained` sets options after the config is constructed."""
        self._check_choice("crf_scheme", "BIO", "BIOES")

    def _check_choice(self, option: str, *choices: str | None) -> None:
        if (value := getattr(self, option)) not in choices:
            raise ValueError(f"`{option}` must be one of {list(choices)}, not {value!r}.")

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for _, label in sorted((int(index), label) for index, label in self.id2label.items()))

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        # transformers only warns here, and goes on to build a model with random weights.
        if (found := config_dict.get("model_type", cls.model_type)) != cls.model_type:
            raise ValueError(
                f"This is a {found!r} model, not a {cls.model_type!r} one. "
                "To put word-aligned attention on a plain encoder, use `from_encoder`."
            )
        return super().from_dict(config_dict, **kwargs)

    def save_pretrained(self, save_directory: str | os.PathLike[str], push_to_hub: bool = False, **kwargs: Any) -> None:
        """Save the config with the code that loads its model where charword is not installed."""
        served = self.auto_classes.get(self.architectures[0], {}) if self.architectures else {}
        self.auto_map = {
            "AutoConfig": class_reference(type(self)),
            **{auto_class: f"{self.modeling_module}.{name}" for auto_class, name in served.items()},
        }
        self.custom_pipelines = {
            task: {"impl": implementation, "pt": [auto_class]}
            for auto_class, (task, implementation) in self.pipelines.items()
            if auto_class in served
        }
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        export_code(inspect.getfile(type(self)), save_directory)
        super().save_pretrained(save_directory, push_to_hub=push_to_hub, **kwargs)
