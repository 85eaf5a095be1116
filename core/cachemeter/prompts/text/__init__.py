"""Working on bare text: aligning it, finding JSON in it, and cutting it at sensible places."""
