"""The HTTP service, the page and `push`. A Space gets app, handler and page, which import nothing of charword."""
