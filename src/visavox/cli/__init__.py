"""Arguments in, one call, result out."""
