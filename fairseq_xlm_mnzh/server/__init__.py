"""The server of mnzh serve: its page, and LibreTranslate's API."""
