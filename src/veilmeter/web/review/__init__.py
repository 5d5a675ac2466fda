"""The review in the browser: targets as they are edited, their pictures, and the queue."""
