"""Text as search reads it: passages, terms, languages and dates, and finding words in it. It needs no database."""
