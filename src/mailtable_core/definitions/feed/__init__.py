"""The feed definition, composed of match, write, policy and SLA options."""
