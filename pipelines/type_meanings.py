"""What the common names of types stand for. A name that corpora use in several senses, such as NR, is left out."""

_NAMES = {
    "a person": "PER PERS PERSON",
    "a place": "LOC LOCATION",
    "an organisation": "ORG ORGANIZATION ORGANISATION",
    "another name: a nationality, an event, a work": "MISC",
    "a country, state or city": "GPE",
    "a nationality, or a religious or political group": "NORP",
    "a building, road or other facility": "FAC",
    "a product": "PROD",
    "the title of a work": "WORK_OF_ART",
    "a named law or treaty": "LAW",
    "a number": "CARDINAL NUM",
    "a rank, such as first": "ORDINAL",
    "a measure with its unit": "QUANTITY",
    "an adjective": "ADJ",
    "a preposition or postposition": "ADP",
    "an adverb": "ADV",
    "an auxiliary verb": "AUX",
    "a coordinating conjunction": "CCONJ",
    "a subordinating conjunction": "SCONJ",
    "a determiner": "DET",
    "an interjection": "INTJ",
    "a pronoun": "PRON",
    "a proper noun": "PROPN",
    "punctuation": "PUNCT",
}
MEANINGS = {name: meaning for meaning, names in _NAMES.items() for name in names.split()}
