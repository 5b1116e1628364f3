"""What the lectures do by hand: gates, the perceptron rule and each unit's signals."""
