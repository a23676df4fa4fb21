"""Live sources. Each service has a client that yields batches of posts, and `collecting` stores them."""
