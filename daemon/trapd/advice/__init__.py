"""From a trap's record to alerts and forecasts, on a lone trap and on a hub alike."""
