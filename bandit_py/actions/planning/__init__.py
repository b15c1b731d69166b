"""From an idea to documents, and from documents to cards. Nothing here prints or prompts."""
