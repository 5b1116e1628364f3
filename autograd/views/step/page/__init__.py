"""The stepper's page: one HTML file that plays a recorded pass, with no kernel and no network."""
