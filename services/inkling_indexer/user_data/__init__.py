"""Handles the requests of `inkling.user_data`: orphans, and the export and import of what users have typed."""
