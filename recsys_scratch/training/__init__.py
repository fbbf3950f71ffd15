"""From split rows to a trained model: settings, warm starts, the loop and a whole fit."""
