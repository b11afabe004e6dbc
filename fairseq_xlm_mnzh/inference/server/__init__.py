"""The server of mnzh serve: its page, and LibreTranslate's API."""

from .app import PAGE, Api, ServerOptions, build_app, serve

__all__ = ["PAGE", "Api", "ServerOptions", "build_app", "serve"]
