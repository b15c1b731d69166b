"""`factory demo`: a small project with cards, and a scripted agent to do them."""
