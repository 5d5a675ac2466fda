"""The steps that jobs share: planning, finding targets, filtering and painting them."""
