"""Using a trained model: recommending, inspecting, and its file."""
