"""The layouts that `--layout` names. Each is the `LAYOUT` of the module of its name, which is imported when needed."""

# A file gets the first that recognises it. So layouts that are not text come first, and the least particular last.
LAYOUTS = [
    "docbin",
    "brat",
    "json",
    "webanno",
    "pubtator",
    "csv-spans",
    "conllu",
    "peoples-daily",
    "csv",
    "chunks",
    "two-lines",
    "columns",
]
