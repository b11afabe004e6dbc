"""The network, in plain torch. Shapes in comments: B batch, T queries, S keys, D width, H heads."""
