"""Max flow and multicommodity flow."""
