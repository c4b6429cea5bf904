"""Every kind and method, through every interface, on inputs that nothing was tuned to."""
