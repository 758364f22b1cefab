"""Going over records: what each player loses in a game, and the largest mistakes."""

from .summary import Loss, Mistake, PlayerReview, Review, review
