"""Voice: find the speech in a recording, embed it, and compare embeddings."""
