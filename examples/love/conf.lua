function love.conf(settings)
    settings.window.title = "The vault"
    settings.window.width, settings.window.height = 780, 480
    settings.modules.audio, settings.modules.joystick = false, false
end
