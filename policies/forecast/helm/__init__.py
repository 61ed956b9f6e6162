"""What Helm makes of a step on a Release: changes to the objects in it."""
