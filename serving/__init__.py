"""The HTTP service, the page and `push`. A Space gets app and page, which import nothing of charword."""
