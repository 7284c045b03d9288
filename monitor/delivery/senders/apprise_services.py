"""The Apprise plugins for which a message is only a message: chat, mail, SMS and push.

A service that is not listed may open an incident or a ticket for each message, as Better Stack,
Spike, xMatters and GitHub do. So may one that Apprise adds later.
"""

_NAMES = """
46Elks ACS AMQP AWSWhatsApp AfricasTalking Anypush AppriseAPI Aprs Bale Bark Blink1 BlueSky Brevo
BulkSMS BulkVS BurstSMS CM CUPS CallMeBot CallMeMCP Chanify ClickSend Clickatell Cliq D7Networks
DBus Dapnet DeltaChat DingTalk Discord Dot Eight00com Email Emby Enigma2 Evolution Exotel FCM Feishu
Flock Fluxer Form FreeMobile GLib Gnome GoogleChat Gorush Gotify Groundmail GroupMe Growl Guilded
Gupshup HomeAssistant HttpSMS HumHub IFTTT IPP IRC Infobip Instagram JSON Jellyfin Join KakaoTalk
Kaleyra Kavenegar Kook Kumulos LFGAlarm Lametric Lark Lauther Line MQTT MSG91 MacOSX MailerSend
Mailgun Mastodon Matrix Mattermost Max MessageBird Misskey MobileMessage NextMsg Nextcloud
NextcloudTalk Nostr Notica Notifiarr Notifico Notifly NotifyApp Notifyre Ntfy Octopush Office365
OneBot OneSignal Opush ParsePlatform Pinglet Pingram Plivo Postmark Prowl PushBullet PushDeer PushMe
PushSafer PushWard Pushed Pushjet Pushover Pushplus Pushy QQ RSyslog Reddit Resend Revolt
RingCentral RocketChat Ryver SES SFR SMPP SMSC SMSEagle SMSManager SMSTunnel SMTP2Go SNS SendGrid
SendPulse ServerChan SerwerSMS SessionOGS Seven SignalAPI Signalgrid SimplePush Sinch Slack
Sparetext SparkPost Spugpush Stackfield Streamlabs Synology Syslog TechulusPush Telegram Telesign
Telnyx Teltonika Textbee Threema Trigv Twilio Twist Twitter VK Vapid Viber Voipms Vonage WAHA WPush
WeChat WeComBot WebexTeams Whapi WhatsApp Windows WirePusher Workflows WxPusher XBMC XML XMPP YouLMK
Zalo Zoom Zulip
"""
MESSAGE_PLUGINS = frozenset(f"Notify{name}" for name in _NAMES.split())
