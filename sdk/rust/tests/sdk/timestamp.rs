use std::time::{Duration, SystemTime, UNIX_EPOCH};

use queueflow::Timestamp;

#[test]
fn text_means_the_right_instant() {
    for (text, since_1970) in [
        ("1970-01-01T00:00:00Z", Duration::ZERO),
        ("2000-02-29T23:59:59.5Z", Duration::from_millis(951_868_799_500)),
        (" 2038-01-19 05:44:07+02:30\n", Duration::from_secs(i32::MAX as u64)),
        ("2099-12-31t19:00:00.000000001-05:00", Duration::new(4_102_444_800, 1)),
    ] {
        assert_eq!(SystemTime::from(text.parse::<Timestamp>().unwrap()), UNIX_EPOCH + since_1970, "{text}");
    }
}

#[test]
fn other_text_is_refused() {
    for date in ["", "2100-02-29", "2030-00-01", "2030-13-01", "2030-01-00", "2030-+1-01", "99999999999-01-01"] {
        assert!(format!("{date}T00:00:00Z").parse::<Timestamp>().is_err(), "{date}");
    }
    for time in
        ["", "00:00:00", "24:00:00Z", "00:00Z", "00:00:00.Z", "00:00:00.0000000001Z", "00:00:00Zé", "00:00:00+2"]
    {
        assert!(format!("2030-01-01T{time}").parse::<Timestamp>().is_err(), "{time}");
    }
}

#[test]
fn any_instant_survives_text() {
    let year_zero = SystemTime::from("0000-01-01T00:00:00Z".parse::<Timestamp>().unwrap());
    let mut time = year_zero - Duration::from_secs(86_400);
    for _ in 0..100_000 {
        let text = Timestamp::from(time).to_string();
        assert_eq!(SystemTime::from(text.parse::<Timestamp>().unwrap()), time, "{text}");
        time += Duration::new(3_200_003, 123_456_789);
    }
}
