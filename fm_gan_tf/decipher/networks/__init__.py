"""The generators and critics of the adversarial methods. Any generator meets any critic."""
