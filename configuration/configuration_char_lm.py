"""The config of a character language model, and of the tagger on top of it."""

from collections.abc import Sequence
from typing import Any, ClassVar

from transformers import AutoConfig

from .configuration_base import CharwordConfig, as_encoder_config


class CharLMConfig(CharwordConfig):
    """See `CharwordConfig` for the CRF's options.

    Args:
        directions: One LSTM language model for each, `"forward"` or `"backward"`. A tagger may have none.
        hidden_size: The size of each direction's LSTM.
        projection_size: If set, each direction's states are projected to this size.
        with_whitespace: Whether a word's vector is read at the space that follows it in reading order, or else at its
            own last character.
        lm_dropout: On the states, before the decoders.
        space_token_id: The token that ends every text, as `bos_token_id` begins it.
        freeze_lm: Whether a tagger leaves the language models untrained.
        pooled_embeddings: Whether each word also gets the mean of its string embeddings over its context.
        word_vocab_size: Rows in the table of static word vectors, of which row 0 is for unknown words. 0 for no table.
        further_word_vectors: The rows and the size of each further table.
        freeze_word_vectors: Whether a tagger leaves those tables untrained.
        character_features: `"bilstm"` adds the last states of a small BiLSTM over each word's spelling. `"flair"`
            computes them exactly as Flair does, for converted taggers.
        encoder_config: That of a BERT-like encoder, whose states a tagger stacks too.
        encoder_layers: Which of its `hidden_states` are read.
        encoder_layer_mean: Whether those are averaged, or else set side by side.
        piece_pooling: A word is read at its `"first"` or `"last"` piece, both (`"first_last"`), or the `"mean"`.
        pieces_between_sentences: If set, the encoder reads these ids between neighbouring sentences, in place of the
            special tokens that close one and open the next.
        embedders: The names of further embedders, which a tagger stacks after those.
        tagger_input_size: If set, the stacked features are projected to this size.
        tagger_layers: Layers of the tagger's BiLSTM, which may be 0.
        word_dropout: The chance that all the features of a word are dropped.
        feature_dropout: On the stacked features. Like the next two, it drops the same ones throughout a sentence.
        input_dropout: On their projection.
        output_dropout: On each layer of the BiLSTM.
    """

    model_type = "char-lm"
    sub_configs: ClassVar = {"encoder_config": AutoConfig}
    keys_to_ignore_at_inference: ClassVar = ["probabilities", "hidden_states"]
    modeling_module = "..modeling.modeling_char_lm"
    auto_classes: ClassVar = {
        "CharLMModel": {"AutoModel": "CharLMModel"},
        "CharLMForCausalLM": {"AutoModel": "CharLMModel", "AutoModelForCausalLM": "CharLMForCausalLM"},
        "CharLMForTokenClassification": {
            "AutoModel": "CharLMModel",
            "AutoModelForTokenClassification": "CharLMForTokenClassification",
        },
    }
    pipelines: ClassVar = {
        **CharwordConfig.pipelines,
        "AutoModel": ("feature-extraction", "..pipelines.embedding_pipeline", "EmbeddingPipeline"),
    }

    vocab_size: int = 256
    directions: Sequence[str] = ("forward", "backward")
    embedding_size: int = 64
    hidden_size: int = 512
    num_hidden_layers: int = 1
    projection_size: int | None = None
    with_whitespace: bool = True
    lm_dropout: float = 0.0
    pad_token_id: int = 1
    bos_token_id: int = 2
    eos_token_id: int = 2
    space_token_id: int = 3

    freeze_lm: bool = True
    pooled_embeddings: bool = False
    word_vocab_size: int = 0
    word_vector_size: int = 0
    further_word_vectors: Sequence[Sequence[int]] = ()
    freeze_word_vectors: bool = True
    character_features: str | None = None
    character_embedding_size: int = 25
    character_hidden_size: int = 25
    encoder_config: Any = None
    encoder_layers: Sequence[int] = (-1,)
    encoder_layer_mean: bool = True
    piece_pooling: str = "first"
    pieces_between_sentences: Sequence[int] | None = None
    embedders: Sequence[str] = ()
    tagger_input_size: int | None = 384
    tagger_hidden_size: int = 256
    tagger_layers: int = 1
    word_dropout: float = 0.0
    feature_dropout: float = 0.3
    input_dropout: float = 0.2
    output_dropout: float = 0.4

    def __post_init__(self, **kwargs: Any) -> None:
        if self.encoder_config is not None:
            self.encoder_config = as_encoder_config(self.encoder_config)
        super().__post_init__(**kwargs)

    @property
    def state_size(self) -> int:
        """The size of one direction's output."""
        return self.projection_size or self.hidden_size

    @property
    def lm_vector_size(self) -> int:
        """The size of a contextual string embedding."""
        return len(self.directions) * self.state_size

    @property
    def embedder_names(self) -> list[str]:
        """All that a tagger stacks, in order. Each is also the name under which its weights are saved."""
        built_in = {
            "standardisation": self.directions,
            "word_vectors": self.word_vocab_size,
            "character_features": self.character_features,
            "encoder_states": self.encoder_config is not None,
        }
        return [*(name for name, option in built_in.items() if option), *self.embedders]

    def check_options(self) -> None:
        super().check_options()
        self._check_choice("character_features", None, "bilstm", "flair")
        self._check_choice("piece_pooling", "first", "last", "first_last", "mean")
        if not set(self.directions) <= {"forward", "backward"}:
            raise ValueError(f"Each of `directions` must be 'forward' or 'backward', not {list(self.directions)}.")
